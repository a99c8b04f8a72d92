#include "symbols/machine.h"

#include <elf.h>

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define EMPTY_FRAME "\x55\x48\x89\xe5\x5d" // set up, and left at once
#define BND_PREFIX "\xf2"

enum {
    DIRECT_CALL_SIZE = 5,
    SHORT_STUB_SIZE = 8,
    STUB_SIZE = 16,
};

static bool accept(struct cursor *c, const char *opcode)
{
    size_t size = strlen(opcode);
    if (c->failed || size > c->size - c->offset || memcmp(c->data + c->offset, opcode, size) != 0)
        return false;
    c->offset += size;
    return true;
}

// Reads a 32-bit displacement from the end of the instruction. 0 if it is cut off.
static uint64_t relative_target(struct cursor *c, uint64_t base)
{
    int32_t displacement = (int32_t)cursor_fixed(c, 4);
    return c->failed ? 0 : base + c->offset + (uint64_t)displacement;
}

// The length of the "call r/m64" at `bytes`, prefixes aside; 0 for another instruction.
static size_t indirect_call_size(const uint8_t *bytes, size_t available)
{
    if (bytes[0] != 0xff || (bytes[1] >> 3 & 7) != 2)
        return 0;
    unsigned mode = bytes[1] >> 6, base = bytes[1] & 7;
    size_t size = 2;
    if (mode == 3)
        return size;
    if (base == 4) {
        if (available < 3)
            return 0;
        base = bytes[size++] & 7;
    }
    if (mode == 1)
        return size + 1;
    return mode == 2 || base == 5 ? size + 4 : size;
}

struct call_instruction machine_call_before(struct code code)
{
    if (code.machine != EM_X86_64)
        return (struct call_instruction){CALL_NONE, 0};
    struct cursor c = cursor_over(code.bytes);
    if (c.size >= DIRECT_CALL_SIZE) {
        c.offset = c.size - DIRECT_CALL_SIZE;
        if (accept(&c, "\xe8"))
            return (struct call_instruction){CALL_DIRECT, relative_target(&c, code.address)};
    }
    for (size_t size = 2; size <= c.size && size <= MACHINE_MAX_CALL_SIZE; size++)
        if (indirect_call_size(c.data + c.size - size, size) == size)
            return (struct call_instruction){CALL_INDIRECT, 0};
    return (struct call_instruction){CALL_NONE, 0};
}

bool machine_sets_frame(struct code code)
{
    struct cursor c = cursor_over(code.bytes);
    accept(&c, ENDBR64);
    return code.machine == EM_X86_64 &&
           (accept(&c, "\x55\x48\x89\xe5") || accept(&c, "\x55\x48\x8b\xec"));
}

bool machine_takes_call_number(struct code code)
{
    static const char move_rsi_to_rax[] = "\x48\x89\xf0";
    return code.machine == EM_X86_64 &&
           memmem(code.bytes.data, code.bytes.size, move_rsi_to_rax, strlen(move_rsi_to_rax));
}

uint64_t machine_jump_target(struct code code)
{
    struct cursor c = cursor_over(code.bytes);
    accept(&c, ENDBR64);
    if (code.machine != EM_X86_64)
        return 0;
    accept(&c, EMPTY_FRAME);
    if (accept(&c, "\xe9"))
        return relative_target(&c, code.address);
    if (!accept(&c, "\xeb"))
        return 0;
    int8_t displacement = (int8_t)cursor_fixed(&c, 1);
    return c.failed ? 0 : code.address + c.offset + (uint64_t)displacement;
}

bool machine_plt_stub(struct code code, struct plt_stub *ret)
{
    if (code.machine != EM_X86_64)
        return false;
    struct cursor c = cursor_over(code.bytes);
    *ret = (struct plt_stub){.size = STUB_SIZE};
    bool has_landing_pad = accept(&c, ENDBR64);
    if (has_landing_pad && accept(&c, "\x68")) {
        ret->relocation = cursor_fixed(&c, 4);
        return !c.failed;
    }
    // mold passes the stub's index in r11, and lld's retpolines take the target there.
    bool sets_r11 = accept(&c, "\x41\xbb") && cursor_take(&c, 4).size;
    bool loads_r11 = accept(&c, "\x4c\x8b\x1d");
    accept(&c, loads_r11 ? "" : BND_PREFIX);
    if (!loads_r11 && !accept(&c, "\xff\x25"))
        return false;
    ret->slot = relative_target(&c, code.address);
    if (!has_landing_pad && !sets_r11 && !loads_r11 && !accept(&c, "\x68"))
        ret->size = SHORT_STUB_SIZE;
    return ret->slot != 0;
}
