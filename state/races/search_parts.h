/* What the files of a search share. */
#pragma once

#include "state/races/search.h"

/* search_state.c. The first result stays, unless the later one is SEARCH_ORDERED. */
void search_end(struct search *search, enum search_result result);
void search_wait_for(struct search *search, int rank);
/* NULL if it is new, and there are `limit` ranks already. */
struct search_rank *search_entry_of(struct search *search, int rank, unsigned limit);
/* These ask for visits. */
void search_call_on(struct search *search, int rank);
void search_call_on_group(struct search *search, const struct peer_group *group);
/* That rank's steps before the position do. */
void search_precedes_send(struct search *search, int rank, uint64_t position);
struct search_clue *search_find_clue(struct search *search, enum clue_kind kind, uint64_t value);
void search_add_clue(struct search *search, struct search_clue clue);

/* search_steps.c. Turns the clues of synchronous sends to this rank into positions. */
void search_find_postings(struct search *search);
/* Adds what this rank's steps before the send have come after. */
void search_follow_steps(struct search *search, struct search_rank *own);
