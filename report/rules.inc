/* Every rule: its id, name, usual severity, whether it is on by default, summary and advice.
 * Whoever includes this defines RULE. */
RULE(USE_BEFORE_INIT, "use-before-init", ERROR, ON,
     "A call that is not allowed before MPI_Init",
     "call MPI_Init first")
RULE(USE_AFTER_FINALIZE, "use-after-finalize", ERROR, ON,
     "A call that is not allowed after MPI_Finalize",
     "make the call before MPI_Finalize, or guard it with MPI_Finalized")
RULE(DOUBLE_INIT, "double-init", ERROR, ON,
     "MPI is initialised a second time",
     "initialise MPI once; a library can ask MPI_Initialized")
RULE(MISSING_FINALIZE, "missing-finalize", ERROR, ON,
     "A process exits without MPI_Finalize",
     "call MPI_Finalize on every path to the exit, or MPI_Abort on failure")
RULE(THREAD_LEVEL, "thread-level", ERROR, ON,
     "Calls go beyond the thread level in force",
     "ask MPI_Init_thread for the level that you use, and check what it provides")
RULE(INVALID_HANDLE, "invalid-handle", ERROR, ON,
     "A handle is null, garbage or of the wrong kind",
     "pass a handle that MPI made for this kind of object")
RULE(FREED_HANDLE, "freed-handle", ERROR, ON,
     "A handle is used after it was freed",
     "free the object after its last use, and drop copies of its handle")
RULE(UNCOMMITTED_DATATYPE, "uncommitted-datatype", ERROR, ON,
     "Communication with a datatype that is not committed",
     "call MPI_Type_commit first")
RULE(HANDLE_LEAK, "handle-leak", WARNING, ON,
     "An MPI object is never freed",
     "free each object before MPI_Finalize")
RULE(PENDING_REQUEST, "pending-request", ERROR, ON,
     "A request is never completed",
     "complete each request with a wait, or a test that succeeds")
RULE(REQUEST_MISUSE, "request-misuse", ERROR, ON,
     "A request is started, freed or cancelled in the wrong state",
     "complete the request before you reuse or free it")
RULE(INVALID_ARGUMENT, "invalid-argument", ERROR, ON,
     "An argument has a value that is not allowed",
     "pass a value that the standard allows here")
RULE(INVALID_REDUCTION, "invalid-reduction", ERROR, ON,
     "An operation is not defined for the datatype or the call",
     "choose an operation that is defined for this datatype and call")
RULE(UNINIT_PAYLOAD, "uninit-payload", ERROR, ON,
     "Data that was never written is sent or reduced",
     "set every element on every rank first")
RULE(NAN_PAYLOAD, "nan-payload", WARNING, OFF,
     "A rank computes a NaN or an infinity, and gives it to MPI",
     "look for a division by zero, an overflow or an unset value since this rank's last call")
RULE(INVALID_BUFFER, "invalid-buffer", ERROR, ON,
     "A buffer is null, freed, unmapped or read-only",
     "pass memory that stays valid until the operation completes")
RULE(BUFFER_OVERFLOW, "buffer-overflow", ERROR, ON,
     "Data runs past the end of its object",
     "make the count and datatype fit the buffer")
RULE(BUFFER_TYPE, "buffer-type", ERROR, ON,
     "A variable's declared type does not fit the datatype",
     "use the datatype that matches the variable")
RULE(BUFFER_ALIAS, "buffer-alias", ERROR, ON,
     "Buffers of one call overlap",
     "use separate buffers, or MPI_IN_PLACE")
RULE(BUFFER_OVERLAP, "buffer-overlap", ERROR, ON,
     "A buffer overlaps that of a pending operation",
     "complete the earlier operation first, or use another buffer")
RULE(BUFFER_IN_USE, "buffer-in-use", ERROR, ON,
     "The program touches a buffer that a pending operation owns",
     "leave the buffer alone until the operation completes")
RULE(FREED_IN_USE, "freed-in-use", ERROR, ON,
     "Memory is released while MPI holds it",
     "release the memory after MPI is done with it")
RULE(ALLOCATOR_MISMATCH, "allocator-mismatch", ERROR, ON,
     "Memory is released by the wrong function",
     "release memory with the counterpart of the function that allocated it")
RULE(RMA_EPOCH, "rma-epoch", ERROR, ON,
     "One-sided synchronisation is wrong, or an assertion is false",
     "open an epoch before each access, and close it with the matching call")
RULE(RMA_BOUNDS, "rma-bounds", ERROR, ON,
     "A one-sided access lies outside the window",
     "check the displacement against the target's size and displacement unit")
RULE(RMA_RACE, "rma-race", ERROR, ON,
     "Conflicting one-sided accesses are not ordered",
     "put a flush, unlock or fence between the accesses")
RULE(IO_RACE, "io-race", ERROR, ON,
     "Conflicting accesses to a file are not ordered",
     "call MPI_File_sync, MPI_Barrier and MPI_File_sync between the accesses")
RULE(STALE_FILE_TAIL, "stale-file-tail", WARNING, ON,
     "A file is written from its start, and the end of an older, longer one remains",
     "MPI_MODE_CREATE does not truncate: call MPI_File_set_size(fh, 0), or delete the file first")
RULE(COLLECTIVE_MISMATCH, "collective-mismatch", ERROR, ON,
     "Ranks disagree on a collective call",
     "make the same collective calls, in the same order, on every rank")
RULE(TYPE_MISMATCH, "type-mismatch", ERROR, ON,
     "Type signatures disagree between ranks, or with a file's view",
     "describe the same sequence of basic types on both sides")
RULE(TRUNCATION, "truncation", ERROR, ON,
     "A message is longer than its receive",
     "receive at least as much as is sent; MPI_Probe tells the size")
RULE(UNRECEIVED_MESSAGE, "unreceived-message", ERROR, ON,
     "A message is sent and never received",
     "receive every message before MPI_Finalize")
RULE(READY_SEND, "ready-send", ERROR, ON,
     "A ready send starts before its receive is posted",
     "make sure that the receive is posted first, or use MPI_Send")
RULE(MESSAGE_RACE, "message-race", WARNING, ON,
     "A wildcard receive or probe could have taken a message that was meant for another receive",
     "give each phase its own tag or communicator, or put a barrier between the phases")
RULE(CROSSED_CALLS, "crossed-calls", WARNING, ON,
     "Ranks make the same collective calls in different orders",
     "make these calls in the same order on every rank")
RULE(DEADLOCK, "deadlock", ERROR, ON,
     "Ranks wait for each other for ever",
     "reorder the calls, or use MPI_Sendrecv or nonblocking calls")
RULE(POTENTIAL_DEADLOCK, "potential-deadlock", ERROR, ON,
     "A deadlock is avoided only because the library buffers a send, or does not wait",
     "post the receive first, or use MPI_Sendrecv or MPI_Isend")
RULE(STALL, "stall", WARNING, ON,
     "A rank is blocked, or polls in vain, past the stall time-out",
     "look at what the other ranks do, or raise --stall-timeout")
RULE(WRONG_RESULT, "wrong-result", ERROR, ON,
     "The MPI library gives a wrong answer to a correct call",
     "try another version or component of the MPI library, and tell its makers")
RULE(MPI_ERROR, "mpi-error", ERROR, ON,
     "The MPI library fails a call",
     "start from the library's message")
RULE(CRASH, "crash", ERROR, ON,
     "A rank dies of a fatal signal, or aborts",
     "fix earlier findings first, then try --valgrind")
RULE(MEMCHECK, "memcheck", ERROR, ON,
     "Memcheck finds an error in the program's own code",
     "fix the first memory error first: later ones often follow from it")
RULE(NONPORTABLE, "nonportable", WARNING, OFF,
     "A use is legal here, but not in every MPI library",
     "stay within what the standard guarantees")
#undef RULE
