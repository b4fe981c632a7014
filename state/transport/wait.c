#include "state/transport/wait.h"

struct wait *wait_list;
uint64_t wait_activity;
atomic_int wait_open_windows;
_Thread_local bool peers_is_peeking;
