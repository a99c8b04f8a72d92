// Builds the records that tell a reader what the samples' numbers stand for. Each is due once per
// file. Signal-safe, under the store lock.
#ifndef OUTPUT_DESCRIBE_H
#define OUTPUT_DESCRIBE_H

#include "format/records.h"
#include "store/thread.h"

typedef void record_sink(const struct record *record);

// The process, and the warnings, modules, names and source lines that the file does not have yet.
void describe_process(record_sink *emit);
// Nothing if the file already describes the thread as it is.
void describe_thread(struct thread *thread, record_sink *emit);
// Splits a thread's start routine as records have it.
void describe_routine(frame_t routine, uint64_t *module, uint64_t *address);
// Makes everything due again, for another file.
void describe_start_over(void);
void describe_after_fork(void);

#endif
