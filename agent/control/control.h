// Decides when to flush and whether sampling is on. There is no thread for it: whoever takes a
// sample looks whether something is due. Signal-safe, in shelter.
//
// Sampling is switched by the schedule, by the dump's control word and by the API. The latest wins.
// A flight recorder is written when it is paused by either of the first two.
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

// Call before any thread is added.
void control_start(void);
// Sets the one function that is called just before each pause or resume. Under the store lock,
// both.
void control_call_before_switch(void (*listener)(void));
// Usually one comparison. Gives way if another thread has the store lock.
void control_attend(uint64_t now);
// For a ring that is filling up. Gives way likewise, unless it `may_wait`.
void control_flush_early(bool may_wait);
// Switches this process.
void control_request(bool paused);

#endif
