// The parts of a diagnosis, each in a file of its own. assess.c has their order.
#ifndef HEALTH_PARTS_H
#define HEALTH_PARTS_H

#include "health/diagnosis.h"

// The health line.
void summarize(const struct diagnosis *d);
// The state of the files, and how the processes ended.
void diagnose_dump(const struct diagnosis *d);
// What is missing because the agent came late.
void diagnose_attachment(const struct diagnosis *d);
// Deadlocks, and other waits for locks that never ended.
void diagnose_stalls(const struct diagnosis *d);
// Why nothing is shown.
void diagnose_selection(const struct diagnosis *d);
// What the kernel charged that the profile does not show, and the other way round.
void diagnose_books(const struct diagnosis *d);
// Whether the ticks were a fair sample.
void diagnose_ticks(const struct diagnosis *d);
// Whether they came as often as was asked.
void diagnose_rate(const struct diagnosis *d);
// What the samples miss.
void diagnose_sampling(const struct diagnosis *d);
// Stacks that are cut, broken or may have gaps.
void diagnose_stacks(const struct diagnosis *d);
// Memory that the samples and the kernel disagree on, and what else a memory profile lacks.
void diagnose_memory(const struct diagnosis *d);
// Completes "There are no samples:" for such a profile.
const char *why_no_memory(const struct diagnosis *d);
// The same two for waits that are not seen as those for locks.
void diagnose_unseen_waits(const struct diagnosis *d);
const char *why_no_waits(const struct diagnosis *d);
// What a slow disk cost.
void diagnose_disk(const struct diagnosis *d);
// Interpreted frames that are missing.
void diagnose_interpreters(const struct diagnosis *d);
// That of the first interpreter whose frames were read, or NULL.
const struct language *language_read(const struct diagnosis *d);
// What has no names or no lines.
void diagnose_modules(const struct diagnosis *d);
// Generated code that has no name, or no certain one.
void diagnose_generated(const struct diagnosis *d);
// What has several names.
void diagnose_folding(const struct diagnosis *d);

#endif
