// Puts a thread's wall samples in their places in time, so that none overlaps another and no window
// holds more of a thread than its own length.
//
// A sleep has its place already. The time that a tick gathered passed before that tick, but between
// the sleeps: it is laid back from there, in pieces. A sample that `is_loose` has been given
// another weight, so it ends where the next begins and not at its own time.
#ifndef PROFILE_WALL_LAYOUT_H
#define PROFILE_WALL_LAYOUT_H

#include "recording/tally.h"

// The tally's wall samples as pieces, to be freed. All but a sample's last are `is_earlier_piece`.
struct sample_list wall_lay_out(const struct tally *tally);

#endif
