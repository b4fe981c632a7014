/* The callbacks of LLVM's and Intel's OpenMP runtimes. */
#pragma once

#include "interpose/threads/link.h"

/* Asks one of the link's runtimes to tell of its regions; and of the rest once a team has threads.
 */
void ompt_connect(const struct thread_link *link, ompt_set_callback_function *set_callback);
