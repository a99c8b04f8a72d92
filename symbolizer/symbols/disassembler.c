#include "symbols/disassembler.h"

#include "base/text.h"
#include "symbols/cpu.h"

// Our own decoder knows the length of instructions that are newer than Capstone, which would lose
// its place at the first of them.
static struct decoded decode(const struct cpu *cpu, csh handle, cs_insn *scratch, struct code code,
                             struct known_addresses *known, struct arena *arena)
{
    struct code rest = code;
    struct instruction step = {.flow = FLOW_TRAP};
    size_t size = instruction_next(&rest, &step) ? code.bytes.size - rest.bytes.size : 1,
           left = size;
    struct decoded decoded = {code.address, (uint32_t)size, step.flow, step.target,
                              .mnemonic = "(unknown)"};
    const uint8_t *bytes = code.bytes.data;
    const char *name = cpu->name_of ? cpu->name_of(code) : NULL;
    if (name) {
        decoded.mnemonic = name;
        decoded.operands = "";
        return decoded;
    }
    decoded.is_unknown = !cs_disasm_iter(handle, &bytes, &left, &code.address, scratch) || left;
    if (decoded.is_unknown) {
        *known = (struct known_addresses){0};
        struct buffer hex = {0};
        text_append_hex(&hex, code.bytes.data, size);
        decoded.operands = arena_strdup(arena, buffer_text(&hex));
        buffer_free(&hex);
    } else {
        decoded.mnemonic = arena_strdup(arena, scratch->mnemonic);
        decoded.operands = arena_strdup(arena, scratch->op_str);
        decoded.data = cpu->data_of(scratch, known);
    }
    return decoded;
}

bool disassemble(struct code code, struct decoded_list *list, struct arena *arena)
{
    const struct cpu *cpu = cpu_of(code.machine);
    struct known_addresses known = {0};
    csh handle;
    if (!cpu || cs_open(cpu->architecture, cpu->mode, &handle) != CS_ERR_OK)
        return false;
    cs_option(handle, CS_OPT_SYNTAX, cpu->syntax);
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *scratch = cs_malloc(handle);
    if (!scratch)
        out_of_memory();
    while (code.bytes.size) {
        struct decoded decoded = decode(cpu, handle, scratch, code, &known, arena);
        array_push(list, decoded);
        code.address += decoded.size;
        code.bytes = (struct bytes){code.bytes.data + decoded.size, code.bytes.size - decoded.size};
    }
    cs_free(scratch, 1);
    cs_close(&handle);
    return true;
}
