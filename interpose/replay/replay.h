/* Notes the outcomes that depend on timing under --record, and forces them under --replay.
 *
 * It takes the place of the library's receives, probes, tests and waits, and so lies beneath the
 * checks. Those go on judging the program's own call, and to them a replay is just a library that
 * happens to make the same choices again. Other jobs never come here. */
#pragma once

/* Once the options are read and library_functions is filled. `find` looks into the library. */
void replay_attach(void *(*find)(const char *name));

/* Ours, if `function` is one of the library's that we have taken the place of; else the same. */
void *replay_substitute(void *function);

/* Once MPI has started. Ends the job if the record does not fit it. */
void replay_start(void);

/* For the watcher thread, at each tick. */
void replay_watch(double now);
