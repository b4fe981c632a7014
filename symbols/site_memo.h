/* What this thread has lately learned of call sites from debug information. Asking libdw again
 * would take a lock and system calls. All is forgotten when an object is unloaded. */
#pragma once

/* `question` tells apart what is asked of one site. NULL if the answer is not remembered. */
const void *site_memo_find(const void *return_address, const void *question);

/* After site_memo_find has failed. */
void site_memo_add(const void *return_address, const void *question, const void *answer);
