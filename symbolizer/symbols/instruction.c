#include "symbols/instruction.h"

#include "symbols/cpu.h"

bool instruction_next(struct code *code, struct instruction *ret)
{
    const struct cpu *cpu = cpu_of(code->machine);
    size_t size = cpu ? cpu->read_instruction(*code, ret) : 0;
    code->address += size;
    code->bytes = (struct bytes){code->bytes.data + size, code->bytes.size - size};
    return size;
}
