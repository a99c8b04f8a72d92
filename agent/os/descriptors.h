// Opens files without the host noticing. A new descriptor takes the lowest free number, which the
// host's other threads may be counting on, or closing. Signal-safe, in shelter.
#ifndef OS_DESCRIPTORS_H
#define OS_DESCRIPTORS_H

#include <stdbool.h>

// Whether other threads of the host may be using the descriptor table.
void descriptors_set_shared(bool shared);
bool descriptors_are_shared(void);
// Gives the calling thread a table of its own, with only `keep` in it; -1 there stands for none.
bool descriptors_leave_host(const int *keep, int count);
// Whether that was allowed when this was first asked.
bool descriptors_can_leave_host(void);
// The calling thread does not see the host's descriptors.
bool descriptors_are_private(void);
// For a thread that was started by one with a table of its own, and shares that.
void descriptors_set_private(bool has_own_table);
// Runs `work` where it can open files unseen: right here if nobody can look and a number is free,
// else on a short-lived thread with an empty table. False if that thread could not be had.
bool descriptors_run_unseen(void (*work)(void *), void *argument);
// The same, with the descriptor `keep` in that table.
bool descriptors_run_unseen_with(int keep, void (*work)(void *), void *argument);
// A close-on-exec copy of `fd` under a number that the host is unlikely to want. -1 under a
// low limit, where the host may need every one.
int descriptors_copy_high(int fd);

#endif
