// The way to the dump from an attached process: a pipe to `sampler`, which writes the files. So the
// process needs no right to them, and gets no hold on anything outside its container. See
// config/attach.h. Signal-safe, in shelter. Only for the watcher, which has the descriptors.
#ifndef OUTPUT_COURIER_H
#define OUTPUT_COURIER_H

#include "config/attach.h"
#include "output/claim.h"

// Makes the pipes, and notes them in `point`. Returns 0 or a negative errno. A wait for `sampler`
// is given up soon after `is_hurried` says so.
int courier_open(struct attach_point *point, bool (*is_hurried)(void));
// False if none comes in time. `ret_unwinder` is a file that holds libunwind, or -1.
bool courier_await_greeting(int *ret_unwinder);
// Takes in what has come down. False once `sampler` has closed the pipe, or is gone.
bool courier_listen(void);
uint64_t courier_control_word(void);
// Stands for the file that takes the data now.
struct open_dump courier_dump(void);
// As claim_append().
int courier_append(struct open_dump *dump, const uint8_t *data, size_t size);

#endif
