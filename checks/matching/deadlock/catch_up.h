/* Lets the replay keep up with a tight loop. A rank with a long backlog collects those of the ranks
 * that it waits for, replays them together, and tells each how far it got. Such a round only passes
 * steps: where it stops, replay.h and potential.h go on. Hold peers_lock. */
#pragma once

void catch_up_listen(void);
void catch_up_advance(double now);
