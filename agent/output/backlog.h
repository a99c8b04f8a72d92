// Holds the samples that have to leave a ring before the dump can take them: those of a thread that
// ends, or whose ring is full. Its size is bounded. Signal-safe, under the store lock.
#ifndef OUTPUT_BACKLOG_H
#define OUTPUT_BACKLOG_H

#include "store/thread.h"

// Moves in as much of the thread's rings as fits, and the thread's description.
void backlog_add(struct thread *thread);
bool backlog_is_empty(void);
// Makes what has been added so far due. Does nothing while something older is.
void backlog_turn(void);
// Moves what is due into the batch. False if that filled up first.
bool backlog_drain(void);
void backlog_after_fork(void);

#endif
