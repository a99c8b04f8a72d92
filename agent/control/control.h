// Decides when to flush and whether sampling is on. Whoever takes a sample looks whether something
// is due, and then does it within the disk's budget or hands it to the writer. Signal-safe, in
// shelter.
//
// Sampling is switched by the schedule, by the dump's control word and by the API. The latest wins.
// A flight recorder is written when it is paused by either of the first two.
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include "format/records.h"
#include "store/thread.h"

// Under the store lock, these two begin a process image. Call the first before any thread is
// added, and the second once process.record is complete.
void control_start(bool is_fork_child);
void control_announce(bool is_fork_child);
// Sets the one function that is called just before each pause or resume. Under the store lock,
// both.
void control_call_before_switch(void (*listener)(void));
// Whether control_attend() has anything to do. Needs no shelter.
bool control_is_due(uint64_t now);
// Gives way if another thread has the store lock.
void control_attend(uint64_t now);
// For a ring that is filling up; gives way likewise. One who `insists` waits for the lock and goes
// beyond the budget, though the writer thread is still only asked.
void control_flush_early(bool insists);
// For the producer of a ring that is full. Gives way likewise, unless it `may_wait`.
void control_make_room(struct thread *thread, bool may_wait);
// Has the dump opened, with the rights that the process has now. Under the store lock.
void control_open_dump(void);
// Sees to the samples of a thread that is about to leave the list. Under the store lock.
void control_end_thread(struct thread *thread);
// Writes everything and an end record, and says whether that worked. The store lock must be held
// just once: it is released during the wait for the writer thread, which is bounded.
bool control_end(enum end_kind kind, int exit_status);
// Switches this process.
void control_request(bool paused);

#endif
