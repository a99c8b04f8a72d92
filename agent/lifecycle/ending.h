// The end of a process image. Signal-safe, and safe in a vfork child.
// Every function keeps errno, and does nothing where the agent is idle.
#ifndef LIFECYCLE_ENDING_H
#define LIFECYCLE_ENDING_H

#include "format/records.h"

void lifecycle_end(enum end_kind kind, int exit_status);
void lifecycle_end_in_shelter(enum end_kind kind);
// The same before a call that may fail, after which the process goes on.
void lifecycle_announce_end(enum end_kind kind, int exit_status);

#endif
