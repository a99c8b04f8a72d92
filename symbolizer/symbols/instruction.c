#include "symbols/instruction.h"

#include "arch/x86_64/encoding.h"

#include <elf.h>

bool instruction_next(struct code *code, struct instruction *ret)
{
    struct x86_encoding e;
    if (code->machine != EM_X86_64 || !x86_parse(code->bytes, code->address, &e))
        return false;
    *ret = (struct instruction){
        .address = code->address,
        .target = e.target,
        .flow = e.flow,
        .is_filler = e.is_filler,
        .reads_table = e.scale >= 4,
        .is_system_call = e.map == X86_MAP_0F && e.opcode == 0x05,
        .pushes_constant = e.map == X86_MAP_PLAIN && (e.opcode == 0x68 || e.opcode == 0x6a),
    };
    code->address += e.size;
    code->bytes = (struct bytes){code->bytes.data + e.size, code->bytes.size - e.size};
    return true;
}
