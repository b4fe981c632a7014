/* The back end's side of the shim's hooks on threads. */
#pragma once

struct thread_link;

void threads_connect(struct thread_link *link);
/* When MPI has started, on the thread that started it. */
void threads_start_following(void);
/* At a thread's first MPI call. */
void threads_note_caller(void);
