// The agent does its real work sheltered: with every signal blocked, on a stack of its own. There
// nothing can interrupt it, cancel it or jump out of it, and it needs none of the host's stack.
// Locks are taken only in shelter, which is why the host can never be holding one. Signal-safe.
//
// Ordering: a guest is counted before it asks whether the agent is active, and the agent becomes
// inactive before it reads the count. All four are sequentially consistent, so one side sees the
// other.
#ifndef OS_SHELTER_H
#define OS_SHELTER_H

#include <stdbool.h>

// Sets the calling thread's work stack. With NULL, work runs on the caller's stack.
void shelter_set_stack(void *top);
// Calls may nest. Once the agent has stepped aside, the work is not done.
void shelter_run(void (*work)(void *), void *argument);
// The same for a caller that has all signals blocked already.
void shelter_run_blocked(void (*work)(void *), void *argument);

// An agent that detaches must know when no thread is at work in it any more. The first starts the
// count, while there is none.
void shelter_count_guests(void);
unsigned shelter_other_guests(void);

#endif
