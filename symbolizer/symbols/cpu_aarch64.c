#include "arch/aarch64/encoding.h"
#include "base/array.h"
#include "symbols/cpu.h"

#include <elf.h>

#define PUSH_RECORD 0xa9bf7bfdU
#define POINT_AT_RECORD 0x910003fdU
#define POP_RECORD 0xa8c17bfdU

enum {
    SIZE = ARM_INSTRUCTION_SIZE,
    LONGEST_PROLOGUE = 8,
    SEVENTH_ARGUMENT = 6,
};

static enum flow flow_at(struct code code, size_t index, uint64_t *target)
{
    return arm_flow(arm_word(code.bytes, index), code.address + index * SIZE, target);
}

static struct call_instruction call_before(struct code code)
{
    size_t offset = code.bytes.size - SIZE;
    uint64_t target, address = code.address + offset;
    if (code.bytes.size < SIZE || address % SIZE ||
        arm_flow(arm_word((struct bytes){code.bytes.data + offset, SIZE}, 0), address, &target) !=
            FLOW_CALL)
        return (struct call_instruction){CALL_NONE, 0};
    return (struct call_instruction){target ? CALL_DIRECT : CALL_INDIRECT, target};
}

static bool sets_frame(struct code code)
{
    uint64_t target;
    for (size_t i = 0; i < LONGEST_PROLOGUE && flow_at(code, i, &target) == FLOW_NEXT; i++)
        if (arm_sets_frame_pointer(arm_word(code.bytes, i)))
            return true;
    return false;
}

static bool takes_call_number(struct code code)
{
    const uint32_t move_from_x1 = 0xaa0103e0;
    for (size_t i = 0; i < code.bytes.size / SIZE; i++)
        if (arm_word(code.bytes, i) == (move_from_x1 | ARM_CALL_NUMBER))
            return true;
    return false;
}

// A frame may be set up and left at once.
static uint64_t jump_target(struct code code)
{
    uint64_t target;
    for (size_t i = 0; i < LONGEST_PROLOGUE; i++) {
        uint32_t word = arm_word(code.bytes, i);
        if (flow_at(code, i, &target) == FLOW_JUMP)
            return target;
        if (!arm_is_hint(word) && word != PUSH_RECORD && word != POINT_AT_RECORD &&
            word != POP_RECORD)
            break;
    }
    return 0;
}

// An entry is padded to a multiple of 8 bytes. The header has a slot too, which no relocation
// names.
static bool plt_stub(struct code code, struct plt_stub *ret)
{
    struct arm_stub stub;
    if (!arm_parse_stub(code.bytes, code.address, &stub) || !stub.slot)
        return false;
    while (arm_word(code.bytes, stub.size / SIZE) == ARM_NOP)
        stub.size += SIZE;
    *ret = (struct plt_stub){.size = stub.size, .slot = stub.slot};
    return true;
}

static size_t read_instruction(struct code code, struct instruction *ret)
{
    uint32_t word = arm_word(code.bytes, 0);
    bool loads_by_index = (word & 0x3f200c00) == 0x38200800 && arm_bits(word, 22, 2);
    *ret = (struct instruction){
        .address = code.address,
        .is_filler = arm_is_filler(word),
        .reads_table = loads_by_index,
        .is_system_call = word == ARM_SYSTEM_CALL,
        .passes_constant =
            (word & 0x7f800000) == 0x52800000 && arm_subject(word) == SEVENTH_ARGUMENT,
    };
    ret->flow = flow_at(code, 0, &ret->target);
    return code.bytes.size >= SIZE && code.address % SIZE == 0 ? SIZE : 0;
}

// One instruction gives an address's page, and a later one the rest.
static uint64_t data_of(const cs_insn *instruction, struct known_addresses *known)
{
    uint32_t word = arm_word((struct bytes){instruction->bytes, instruction->size}, 0);
    uint64_t page = known->in_register[arm_base(word)], address;
    uint64_t *subject = &known->in_register[arm_subject(word)];
    enum flow flow = arm_flow(word, 0, &address);
    int32_t offset;
    if (flow != FLOW_NEXT && flow != FLOW_BRANCH)
        *known = (struct known_addresses){0};
    if (arm_takes_address(word, instruction->address, &address)) {
        bool is_page = word >> 31;
        *subject = is_page ? address : 0;
        return is_page ? 0 : address;
    }
    const cs_arm64 *detail = &instruction->detail->arm64;
    for (size_t i = 0; i < detail->op_count; i++) {
        const cs_arm64_op *operand = &detail->operands[i];
        unsigned named = operand->type == ARM64_OP_MEM && detail->writeback ? operand->mem.base
                         : operand->type == ARM64_OP_REG && operand->access & CS_AC_WRITE
                             ? operand->reg
                             : ARM64_REG_INVALID;
        unsigned number = named - (named >= ARM64_REG_X0 ? ARM64_REG_X0 : ARM64_REG_W0);
        if (number < ARM_FP)
            known->in_register[number] = 0;
    }
    known->in_register[ARM_FP] = known->in_register[ARM_LR] = known->in_register[ARM_SP] = 0;
    return page && (arm_adds_constant(word, &offset) || arm_accesses_at_offset(word, &offset))
               ? page + (uint64_t)offset
               : 0;
}

// Capstone 4 is older than pointer authentication and BTI.
static const char *name_of(struct code code)
{
    static const struct {
        uint32_t word;
        const char *text;
    } names[] = {
        {0xd50320ff, "xpaclri"}, {0xd503211f, "pacia1716"}, {0xd503219f, "autia1716"},
        {0xd503233f, "paciasp"}, {0xd503237f, "pacibsp"},   {0xd50323bf, "autiasp"},
        {0xd50323ff, "autibsp"}, {0xd503241f, "bti"},       {0xd503245f, "bti c"},
        {0xd503249f, "bti j"},   {0xd50324df, "bti jc"},    {0xd65f0bff, "retaa"},
        {0xd65f0fff, "retab"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].word == arm_word(code.bytes, 0))
            return names[i].text;
    return NULL;
}

const struct cpu cpu_aarch64 = {
    .machine = EM_AARCH64,
    .has_link_register = true,
    .plt_alignment = SIZE,
    .call_before = call_before,
    .sets_frame = sets_frame,
    .takes_call_number = takes_call_number,
    .jump_target = jump_target,
    .plt_stub = plt_stub,
    .read_instruction = read_instruction,
    .architecture = CS_ARCH_ARM64,
    .mode = CS_MODE_LITTLE_ENDIAN,
    .syntax = CS_OPT_SYNTAX_DEFAULT,
    .data_of = data_of,
    .name_of = name_of,
};
