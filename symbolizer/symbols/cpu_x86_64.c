#include "arch/x86_64/encoding.h"
#include "symbols/cpu.h"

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

static struct call_instruction call_before(struct code code)
{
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

static bool sets_frame(struct code code)
{
    struct cursor c = cursor_over(code.bytes);
    accept(&c, ENDBR64);
    return accept(&c, "\x55\x48\x89\xe5") || accept(&c, "\x55\x48\x8b\xec");
}

static bool takes_call_number(struct code code)
{
    static const char move_rsi_to_rax[] = "\x48\x89\xf0";
    return memmem(code.bytes.data, code.bytes.size, move_rsi_to_rax, strlen(move_rsi_to_rax));
}

static uint64_t jump_target(struct code code)
{
    struct cursor c = cursor_over(code.bytes);
    accept(&c, ENDBR64);
    accept(&c, EMPTY_FRAME);
    if (accept(&c, "\xe9"))
        return relative_target(&c, code.address);
    if (!accept(&c, "\xeb"))
        return 0;
    int8_t displacement = (int8_t)cursor_fixed(&c, 1);
    return c.failed ? 0 : code.address + c.offset + (uint64_t)displacement;
}

static bool plt_stub(struct code code, struct plt_stub *ret)
{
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

static size_t read_instruction(struct code code, struct instruction *ret)
{
    struct x86_encoding e;
    if (!x86_parse(code.bytes, code.address, &e))
        return 0;
    *ret = (struct instruction){
        .address = code.address,
        .target = e.target,
        .flow = e.flow,
        .is_filler = e.is_filler,
        .reads_table = e.scale >= 4,
        .is_system_call = e.map == X86_MAP_0F && e.opcode == 0x05,
        .passes_constant = e.map == X86_MAP_PLAIN && (e.opcode == 0x68 || e.opcode == 0x6a),
    };
    return e.size;
}

static uint64_t data_of(const cs_insn *instruction, struct known_addresses *known)
{
    (void)known;
    const cs_x86 *detail = &instruction->detail->x86;
    for (size_t i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == X86_OP_MEM && detail->operands[i].mem.base == X86_REG_RIP)
            return instruction->address + instruction->size +
                   (uint64_t)detail->operands[i].mem.disp;
    return 0;
}

const struct cpu cpu_x86_64 = {
    .machine = EM_X86_64,
    .plt_alignment = STUB_SIZE,
    .call_before = call_before,
    .sets_frame = sets_frame,
    .takes_call_number = takes_call_number,
    .jump_target = jump_target,
    .plt_stub = plt_stub,
    .read_instruction = read_instruction,
    .architecture = CS_ARCH_X86,
    .mode = CS_MODE_64,
    .syntax = CS_OPT_SYNTAX_ATT,
    .data_of = data_of,
};
