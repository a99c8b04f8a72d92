// Answers about one binary from its files: DWARF first, then symbols, then unwind ranges.
// Results last as long as the binary.
#ifndef SYMBOLS_BINARY_H
#define SYMBOLS_BINARY_H

#include "symbols/function.h"
#include "symbols/locate.h"

struct binary;
struct map;

// The stretch of code around an address: its function if the bounds are known, else everything
// since the last one whose bounds are.
struct region {
    uint64_t start;
    bool sets_frame; // it begins by setting up a frame record
};

// Never fails: without files, the binary has no names. The search's warnings must outlive it.
struct binary *binary_open(const struct search *search);
// Opens the file at `path`, whatever build it is. NULL if it is not a linked ELF file.
struct binary *binary_open_path(const char *path, const struct symbols_options *options,
                                struct warnings *warnings, struct error *err);
// Accepts NULL.
void binary_close(struct binary *binary);

// It can get worse, as look-ups find split debug info missing.
enum module_status binary_status(const struct binary *binary);
// Replaces the content of `frames` with at least one frame.
void binary_lookup(struct binary *binary, uint64_t address, struct source_frames *frames);
// The same, but folded code has all its names; see folding.h.
void binary_lookup_folded(struct binary *binary, uint64_t address, struct source_frames *frames);
// "name" or "name+0x28"; NULL unless a variable is there.
const char *binary_variable(struct binary *binary, uint64_t address);
struct region binary_region(struct binary *binary, uint64_t address);
// The function around an address, or that part of it; empty without the binary's own file.
struct code binary_function_code(struct binary *binary, uint64_t address);
// See plt.h.
void binary_name_slots(struct binary *binary, struct map *slots);
// The call that a return address follows.
struct call_instruction binary_call_before(struct binary *binary, uint64_t address);

#endif
