/* Records whose memory a finding is about, for --own to judge. None of it is shown. */
#pragma once

#include "report/finding.h"
#include "state/memory/storage.h"

void owner_note(struct finding *finding, const struct storage *storage);
void owner_note_at(struct finding *finding, struct call *call, uintptr_t address);

/* For `bytes` of unwritten data at this address: notes where they may have been copied from. */
void owner_note_unwritten(struct finding *finding, struct call *call, uintptr_t address,
                          size_t bytes);
