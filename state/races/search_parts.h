/* What the files of a search share. */
#pragma once

#include "state/races/search.h"

/* search_state.c. The first result stays, unless the later one is SEARCH_ORDERED. */
void search_end(struct search *search, enum search_result result);
void search_wait_for(struct search *search, int rank);
/* NULL if it is new, and there are `limit` ranks already. */
struct search_rank *search_entry_of(struct search *search, int rank, unsigned limit);
/* The search must go to that rank, or to all of the group. */
void search_plan_visit(struct search *search, int rank);
void search_plan_visits(struct search *search, const struct peer_group *group);
/* Notes that the rank's steps before the position precede the send. */
void search_precedes_send(struct search *search, int rank, uint64_t position);
struct search_lookup *search_find_lookup(struct search *search, enum lookup_kind kind,
                                         uint64_t value);
void search_add_lookup(struct search *search, struct search_lookup lookup);

/* search_steps.c. Turns the lookups of synchronous sends to this rank into positions. */
void search_find_postings(struct search *search);
/* Adds what this rank's steps before the send have come after. */
void search_follow_steps(struct search *search, struct search_rank *own);
