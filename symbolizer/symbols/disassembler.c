#include "symbols/disassembler.h"

#include "base/text.h"

#include <capstone/capstone.h>
#include <elf.h>

static uint64_t x86_data(const cs_insn *instruction)
{
    const cs_x86 *detail = &instruction->detail->x86;
    for (size_t i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == X86_OP_MEM && detail->operands[i].mem.base == X86_REG_RIP)
            return instruction->address + instruction->size +
                   (uint64_t)detail->operands[i].mem.disp;
    return 0;
}

static const struct cpu {
    unsigned machine;
    cs_arch architecture;
    cs_mode mode;
    size_t syntax; // that of objdump
    uint64_t (*data_of)(const cs_insn *instruction);
} cpus[] = {
    {EM_X86_64, CS_ARCH_X86, CS_MODE_64, CS_OPT_SYNTAX_ATT, x86_data},
};

// Our own decoder knows the length of instructions that are newer than Capstone, which would lose
// its place at the first of them.
static struct decoded decode(const struct cpu *cpu, csh handle, cs_insn *scratch, struct code code,
                             struct arena *arena)
{
    struct code rest = code;
    struct instruction step = {.flow = FLOW_TRAP};
    size_t size = instruction_next(&rest, &step) ? code.bytes.size - rest.bytes.size : 1,
           left = size;
    struct decoded decoded = {code.address, (uint32_t)size, step.flow, step.target,
                              .mnemonic = "(unknown)"};
    const uint8_t *bytes = code.bytes.data;
    decoded.is_unknown = !cs_disasm_iter(handle, &bytes, &left, &code.address, scratch) || left;
    if (decoded.is_unknown) {
        struct buffer hex = {0};
        text_append_hex(&hex, code.bytes.data, size);
        decoded.operands = arena_strdup(arena, buffer_text(&hex));
        buffer_free(&hex);
    } else {
        decoded.mnemonic = arena_strdup(arena, scratch->mnemonic);
        decoded.operands = arena_strdup(arena, scratch->op_str);
        decoded.data = cpu->data_of(scratch);
    }
    return decoded;
}

bool disassemble(struct code code, struct decoded_list *list, struct arena *arena)
{
    const struct cpu *cpu = NULL;
    for (size_t i = 0; i < COUNT_OF(cpus); i++)
        cpu = cpus[i].machine == code.machine ? &cpus[i] : cpu;
    csh handle;
    if (!cpu || cs_open(cpu->architecture, cpu->mode, &handle) != CS_ERR_OK)
        return false;
    cs_option(handle, CS_OPT_SYNTAX, cpu->syntax);
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *scratch = cs_malloc(handle);
    if (!scratch)
        out_of_memory();
    while (code.bytes.size) {
        struct decoded decoded = decode(cpu, handle, scratch, code, arena);
        array_push(list, decoded);
        code.address += decoded.size;
        code.bytes = (struct bytes){code.bytes.data + decoded.size, code.bytes.size - decoded.size};
    }
    cs_free(scratch, 1);
    cs_close(&handle);
    return true;
}
