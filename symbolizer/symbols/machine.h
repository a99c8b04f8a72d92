// The few instructions that symbolization has to recognise. Code of a CPU that is not known here
// matches nothing, so its PLT stubs stay unnamed and its leaves unrepaired.
#ifndef SYMBOLS_MACHINE_H
#define SYMBOLS_MACHINE_H

#include "format/bytes.h"

enum {
    MACHINE_MAX_CALL_SIZE = 7
};

// These values are stored in packed records.
enum call_kind {
    CALL_NONE,
    CALL_DIRECT,
    CALL_INDIRECT, // through a register, memory or the PLT
};

struct call_instruction {
    enum call_kind kind;
    uint64_t target; // of a direct call
};

struct code {
    unsigned machine; // ELF e_machine
    uint64_t address; // of the first byte
    struct bytes bytes;
};

bool machine_has_link_register(unsigned machine);
// The call instruction that `code` ends with, if any.
struct call_instruction machine_call_before(struct code code);
// Whether `code` begins by setting up a frame record.
bool machine_sets_frame(struct code code);
// Whether `code` moves its second argument to where the kernel expects a system call's number.
bool machine_takes_call_number(struct code code);
// Where the direct jump that `code` begins with goes; 0 if there is none.
uint64_t machine_jump_target(struct code code);

struct plt_stub {
    size_t size;
    uint64_t slot;       // the address of the GOT entry that it jumps through, or 0
    uint64_t relocation; // if `slot` is 0: the index that a lazy stub hands to the loader
};

// False unless `code` begins with a PLT stub.
bool machine_plt_stub(struct code code, struct plt_stub *ret);
// How far on a stub may begin, where `code` begins with none.
size_t machine_plt_alignment(struct code code);

#endif
