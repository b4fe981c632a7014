/* What a waiting thread does between two polls. With a core to itself it keeps polling, as the
 * library would, since other ranks' transfers may need it to. Else it gets out of the way. */
#pragma once

#include <stdatomic.h>

/* While there are any, no thread sleeps: other ranks' one-sided calls may each need this rank to
 * enter the library, and would take a whole sleep apiece. */
extern atomic_int backoff_open_windows;

/* `waited` is the length of the wait so far, and `round_began` the time of its latest poll. */
void backoff_pause(double waited, double round_began);
