// What interpreted and generated frames stand for: lines of functions, and the texts that name
// those. Each is kept once and for good, and found by its content alone. Signal-safe and lock-free.
//
// Ordering: an entry is written in full before a slot releases its id, which readers acquire. The
// marks of use are sequentially consistent.
#ifndef STORE_SOURCES_H
#define STORE_SOURCES_H

#include "format/records.h"

enum {
    SOURCE_MAX_TEXT_SIZE = 4096
};

struct source_line {
    uint32_t name, path; // text ids
    uint32_t first_line, line;
};

// Normal context, before all the rest. False if there is no memory.
bool sources_begin(void);
// The same for an interpreter. The record must last.
bool sources_begin_interpreter(const struct interpreter_record *interpreter);
// NULL until then.
const struct interpreter_record *sources_interpreter(void);

// Each gives an id from 1, or 0 once its table is full.
uint32_t sources_intern_text(struct bytes text);
uint32_t sources_intern_line(const struct source_line *line);
struct bytes sources_text(uint32_t id);
struct source_line sources_line(uint32_t id);
// Marks a line as one that the dump must describe.
void sources_use(uint32_t line);

// The rest is under the store lock.
// Emits the used lines that the file does not have yet, each after its texts.
void sources_take_due(void (*emit)(const struct record *record));
void sources_start_over(void);
// A child describes only the lines that it uses itself.
void sources_after_fork(void);

#endif
