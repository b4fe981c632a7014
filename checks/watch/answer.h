/* A rank's answer to `mpiguard status`, and to the survey of a stall. For the watcher. */
#pragma once

/* Writes it, if the rank has been asked. */
void answer_if_asked(void);
