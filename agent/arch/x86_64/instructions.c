// Recognizes the few x86-64 instructions that help a walk where unwind information ends.
#include "arch/rule.h"

#include <string.h>

#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define MOV_RBP_TO_RSP "\x48\x89\xec"
#define PUSH_RBP "\x55"

enum {
    PROBE_INTERVAL = 4096 // of -fstack-clash-protection
};

// The length of "call r/m64" with this ModRM and SIB byte, prefixes aside; 0 for other opcodes.
static unsigned indirect_call_size(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, base = modrm & 7;
    if ((modrm >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool has_sib = base == 4;
    bool absolute = mode == 0 && (has_sib ? (sib & 7) == 5 : base == 5);
    unsigned displacement = mode == 2 || absolute ? 4 : mode;
    return 2 + has_sib + displacement;
}

bool arch_follows_call(const uint8_t code[ARCH_CALL_SIZE], uintptr_t return_address,
                       uintptr_t *target)
{
    const uint8_t *end = code + ARCH_CALL_SIZE;
    *target = 0;
    if (end[-5] == 0xe8) {
        int32_t distance;
        memcpy(&distance, end - 4, sizeof distance);
        *target = return_address + (uintptr_t)(intptr_t)distance;
        return true;
    }
    for (unsigned size = 2; size <= 7; size++) {
        const uint8_t *call = end - size;
        if (call[0] == 0xff && indirect_call_size(call[1], size > 2 ? call[2] : 0) == size)
            return true;
    }
    return false;
}

static bool jumps_through_got(const uint8_t *code)
{
    return STARTS_WITH(code, "\xff\x25") || STARTS_WITH(code, "\xf2\xff\x25");
}

static const uint8_t *skip_landing_pad(const uint8_t *code)
{
    return STARTS_WITH(code, ENDBR64) ? code + 4 : code;
}

bool arch_frameless_rule(const uint8_t code[ARCH_PEEK_SIZE], struct arch_rule *ret)
{
    *ret = arch_entry_rule();
    if (STARTS_WITH(code, MOV_RSP_TO_RBP)) {
        ret->offset += sizeof(uintptr_t);
        return true;
    }
    const uint8_t *first = skip_landing_pad(code);
    bool returns = code[0] == 0xc3 || code[0] == 0xc2 || STARTS_WITH(code, "\xf3\xc3");
    bool enters = STARTS_WITH(first, PUSH_RBP MOV_RSP_TO_RBP);
    return returns || enters || jumps_through_got(first);
}

// Linkers give their stubs a table here.
bool arch_stub_rule(const uint8_t code[2 * ARCH_STUB_SIZE], struct arch_rule *ret)
{
    (void)code, (void)ret;
    return false;
}

bool arch_is_stub(const uint8_t code[ARCH_PEEK_SIZE])
{
    const uint8_t *first = skip_landing_pad(code);
    return jumps_through_got(first) || first[0] == 0xe9 || first[0] == 0xeb;
}

bool arch_find_last_record_setup(const uint8_t *code, size_t size, size_t *ret)
{
    for (*ret = size - strlen(MOV_RSP_TO_RBP) + 1; (*ret)--;)
        if (STARTS_WITH(code + *ret, MOV_RSP_TO_RBP) || STARTS_WITH(code + *ret, "\x48\x8b\xec"))
            return true;
    return false;
}

// Compilers mix other instructions into a prologue, so this looks for "sub $n, %rsp" alone.
size_t arch_least_frame_size(const uint8_t code[ARCH_PROLOGUE_SIZE])
{
    for (const uint8_t *at = code; at + 7 <= code + ARCH_PROLOGUE_SIZE; at++) {
        int32_t size;
        memcpy(&size, at + 3, sizeof size);
        if (STARTS_WITH(at, "\x48\x83\xec"))
            return at[3] < 0x80 ? at[3] : 0;
        if (STARTS_WITH(at, "\x48\x83\xc4\x80"))
            return 128; // "add $-128" is the shorter way to say it
        if (STARTS_WITH(at, "\x48\x81\xec"))
            return size > 0 && size != PROBE_INTERVAL ? (size_t)size : 0; // a probe may not run
        // What follows a call or a return may be another path, or another function.
        if (at[0] == 0xe8 || at[0] == 0xc3)
            break;
    }
    return 0;
}

uintptr_t arch_stub_slot(const uint8_t code[ARCH_STUB_SIZE], uintptr_t address)
{
    size_t at = STARTS_WITH(code, ENDBR64) ? sizeof ENDBR64 - 1 : 0;
    int32_t distance;
    at += code[at] == 0xf2; // bnd
    if (code[at] != 0xff || code[at + 1] != 0x25)
        return 0;
    memcpy(&distance, code + at + 2, sizeof distance);
    return address + at + 2 + sizeof distance + (uintptr_t)distance;
}

bool arch_may_grow_frame(const uint8_t *code, size_t size)
{
    for (const uint8_t *at = code; at + ARCH_PEEK_SIZE <= code + size; at++) {
        bool from_register = (at[0] == 0x48 || at[0] == 0x4c) && (at[2] & 0xc7) == 0xc4;
        bool subtracts_or_moves = at[1] == 0x29 || at[1] == 0x89;
        bool aligns = STARTS_WITH(at, "\x48\x83\xe4") || STARTS_WITH(at, "\x48\x81\xe4");
        bool probes_a_page = STARTS_WITH(at, "\x48\x81\xec\x00\x10\x00\x00");
        if ((from_register && subtracts_or_moves && !STARTS_WITH(at, MOV_RBP_TO_RSP)) || aligns ||
            probes_a_page)
            return true;
    }
    return false;
}

bool arch_is_signal_return(const uint8_t code[ARCH_STUB_SIZE])
{
    return STARTS_WITH(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") ||
           STARTS_WITH(code, "\xb8\x0f\0\0\0\x0f\x05");
}

// The result has replaced the number, so the code must be seen to load it.
bool arch_context_follows_call(const ucontext_t *context, const uint8_t *code, size_t size,
                               long number)
{
    (void)context;
    static const uint8_t system_call[] = {0x0f, 0x05};
    const uint8_t load[] = {0xb8, (uint8_t)number, (uint8_t)(number >> 8), 0, 0}; // mov to eax
    size_t end = size - sizeof system_call;
    if (memcmp(code + end, system_call, sizeof system_call) != 0)
        return false;
    // Back to the system call before, or to any other load of a number.
    for (; end >= sizeof load; end--) {
        const uint8_t *start = code + end - sizeof load;
        if (start[0] == load[0] && !start[3] && !start[4])
            return memcmp(start, load, sizeof load) == 0;
        if (memcmp(code + end - sizeof system_call, system_call, sizeof system_call) == 0)
            break;
    }
    return false;
}
