#pragma once

/* The process leaves without running its exit handlers, as by _exit or exec. Async-signal-safe. */
void dispatch_leave(int status);
