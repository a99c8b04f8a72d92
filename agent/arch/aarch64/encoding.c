#include "arch/aarch64/encoding.h"

#define LOAD_SIGRETURN_NUMBER 0xd2801168U

static uint64_t relative(uint32_t word, unsigned lowest, unsigned count, uint64_t address)
{
    return address + (uint64_t)(int64_t)arm_signed_bits(word, lowest, count) * ARM_INSTRUCTION_SIZE;
}

// Each also has forms that authenticate the address.
static enum flow flow_through_register(uint32_t word)
{
    static const enum flow flows[] = {FLOW_INDIRECT_JUMP, FLOW_CALL, FLOW_RETURN};
    unsigned operation = arm_bits(word, 21, 3);
    return operation < sizeof flows / sizeof *flows ? flows[operation] : FLOW_TRAP;
}

enum flow arm_flow(uint32_t word, uint64_t address, uint64_t *target)
{
    *target = 0;
    if ((word & 0x7c000000) == 0x14000000) { // b, bl
        *target = relative(word, 0, 26, address);
        return word >> 31 ? FLOW_CALL : FLOW_JUMP;
    }
    if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { // b.cond, cbz, cbnz
        *target = relative(word, 5, 19, address);
        return FLOW_BRANCH;
    }
    if ((word & 0x7e000000) == 0x36000000) { // tbz, tbnz
        *target = relative(word, 5, 14, address);
        return FLOW_BRANCH;
    }
    if ((word & 0xfe1f0000) == 0xd61f0000)
        return flow_through_register(word);
    bool is_undefined = word >> 16 == 0;
    return is_undefined || (word >> 24 == 0xd4 && word != ARM_SYSTEM_CALL) ? FLOW_TRAP : FLOW_NEXT;
}

bool arm_is_filler(uint32_t word)
{
    return word == ARM_NOP || word == 0;
}

bool arm_takes_address(uint32_t word, uint64_t address, uint64_t *ret)
{
    const uint64_t page = 4096;
    uint64_t distance =
        (uint64_t)((int64_t)arm_signed_bits(word, 5, 19) * 4) + arm_bits(word, 29, 2);
    *ret = word >> 31 ? address - address % page + distance * page : address + distance;
    return (word & 0x1f000000) == 0x10000000;
}

bool arm_adds_constant(uint32_t word, int32_t *ret)
{
    int32_t size = (int32_t)(arm_bits(word, 10, 12) << 12 * arm_bits(word, 22, 1));
    *ret = arm_bits(word, 30, 1) ? -size : size;
    return (word & 0xbf800000) == 0x91000000;
}

bool arm_accesses_at_offset(uint32_t word, int32_t *ret)
{
    bool is_whole_vector = arm_bits(word, 26, 1) && arm_bits(word, 23, 1);
    *ret = (int32_t)(arm_bits(word, 10, 12) << (is_whole_vector ? 4 : word >> 30));
    return (word & 0x3b000000) == 0x39000000;
}

bool arm_sets_frame_pointer(uint32_t word)
{
    int32_t distance;
    return arm_adds_constant(word, &distance) && arm_subject(word) == ARM_FP &&
           arm_base(word) == ARM_SP;
}

bool arm_is_signal_return(struct bytes code)
{
    return arm_word(code, 0) == LOAD_SIGRETURN_NUMBER && arm_word(code, 1) == ARM_SYSTEM_CALL;
}

static bool is_linkers(unsigned number)
{
    return number == ARM_IP0 || number == ARM_IP1;
}

// The veneers of position-independent code add a distance, which lies behind them, to their
// address.
static bool adds_linkers_registers(uint32_t word)
{
    return (word & 0xffe0fc00) == 0x8b000000 && is_linkers(arm_base(word)) &&
           is_linkers(arm_bits(word, 16, 5));
}

// Follows an instruction that only prepares the jump. Every stub begins by loading an address.
static bool follow_stub(uint32_t word, uint64_t address, struct arm_stub *stub, bool *has_begun)
{
    bool loads_constant =
        word >> 24 == 0x58 || (word & 0xdf800000) == 0xd2800000; // ldr, movz, movk
    int32_t offset;
    uint64_t taken;
    stub->pushes |= word == ARM_PUSH_IP0_LR;
    if (arm_is_hint(word) || word == ARM_PUSH_IP0_LR)
        return true;
    if (!is_linkers(arm_subject(word)))
        return false;
    if (loads_constant || arm_takes_address(word, address, &taken)) {
        stub->target = loads_constant ? 0 : taken;
        return *has_begun = true;
    }
    if (word >> 22 == 0x3e5 && arm_accesses_at_offset(word, &offset)) // ldr
        stub->slot = stub->target + (uint64_t)offset;
    else if (arm_adds_constant(word, &offset))
        stub->target += (uint64_t)offset;
    else if (adds_linkers_registers(word))
        stub->target = 0;
    else
        return false;
    return *has_begun && is_linkers(arm_base(word));
}

bool arm_parse_stub(struct bytes code, uint64_t address, struct arm_stub *ret)
{
    enum {
        LONGEST = 7
    };
    bool has_begun = false;
    *ret = (struct arm_stub){0};
    for (size_t i = 0; i < LONGEST; i++, address += ARM_INSTRUCTION_SIZE) {
        uint32_t word = arm_word(code, i);
        uint64_t unused;
        ret->size += ARM_INSTRUCTION_SIZE;
        if (arm_flow(word, address, &unused) == FLOW_INDIRECT_JUMP) {
            ret->target = ret->slot ? 0 : ret->target;
            return has_begun && is_linkers(arm_base(word));
        }
        if ((i == 0 && word == ARM_NOP) || !follow_stub(word, address, ret, &has_begun))
            break;
    }
    return false;
}
