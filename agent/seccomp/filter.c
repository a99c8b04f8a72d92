#include "seccomp/filter.h"

#include "arch/arch.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>

#define UNKNOWN (1ULL << 32)

enum {
    // A filter that needs more than these is taken to be harmful.
    MAX_OPEN_BRANCHES = 48,
    MAX_STEPS = 16 * BPF_MAXINSNS,
};

// Each value is 32 bits, or UNKNOWN.
struct machine {
    uint64_t a, x, memory[BPF_MEMWORDS];
    size_t next;
};

static bool is_sound_operation(struct sock_filter instruction)
{
    unsigned operation = BPF_OP(instruction.code);
    bool is_constant = BPF_SRC(instruction.code) == BPF_K;
    if (operation == BPF_LSH || operation == BPF_RSH)
        return !is_constant || instruction.k < 32;
    if (operation == BPF_DIV)
        return !is_constant || instruction.k;
    return operation == BPF_NEG ? is_constant : operation <= BPF_XOR && operation != BPF_MOD;
}

// `rest` instructions follow it.
static bool is_sound_instruction(struct sock_filter instruction, size_t rest)
{
    switch (instruction.code) {
    case BPF_RET | BPF_K:
    case BPF_RET | BPF_A:
        return true;
    case BPF_LD | BPF_ABS:
        return rest && instruction.k < sizeof(struct seccomp_data) && instruction.k % 4 == 0;
    case BPF_LD | BPF_MEM:
    case BPF_LDX | BPF_MEM:
    case BPF_ST:
    case BPF_STX:
        return rest && instruction.k < BPF_MEMWORDS;
    case BPF_LD:
    case BPF_LDX:
    case BPF_LD | BPF_LEN:
    case BPF_LDX | BPF_LEN:
    case BPF_MISC | BPF_TAX:
    case BPF_MISC | BPF_TXA:
        return rest;
    case BPF_JMP | BPF_JA:
        return instruction.k < rest;
    default:
        break;
    }
    unsigned operation = BPF_OP(instruction.code);
    if (instruction.code > UINT8_MAX)
        return false;
    if (BPF_CLASS(instruction.code) == BPF_JMP)
        return operation >= BPF_JEQ && operation <= BPF_JSET && instruction.jt < rest &&
               instruction.jf < rest;
    return rest && BPF_CLASS(instruction.code) == BPF_ALU && is_sound_operation(instruction);
}

bool filter_is_sound(const struct sock_fprog *program)
{
    if (!program->filter || !program->len || program->len > BPF_MAXINSNS)
        return false;
    for (size_t i = 0; i < program->len; i++)
        if (!is_sound_instruction(program->filter[i], program->len - i - 1))
            return false;
    return true;
}

static uint64_t load_field(const struct call *call, uint32_t offset)
{
    if (offset == offsetof(struct seccomp_data, nr))
        return call->number;
    if (offset == offsetof(struct seccomp_data, arch))
        return ARCH_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;
    // Filters tell code apart by ranges, so any address in the agent stands for all.
    uint64_t value = (uintptr_t)filter_judge;
    if (offset >= offsetof(struct seccomp_data, args)) {
        if ((long)(offset - offsetof(struct seccomp_data, args)) / 8 != call->known_argument)
            return UNKNOWN;
        value = (uint64_t)call->value;
    }
    return offset % 8 ? value >> 32 : (uint32_t)value;
}

static uint64_t load(const struct machine *machine, const struct call *call,
                     struct sock_filter instruction)
{
    switch (BPF_MODE(instruction.code)) {
    case BPF_ABS:
        return load_field(call, instruction.k);
    case BPF_MEM:
        return machine->memory[instruction.k];
    case BPF_LEN:
        return sizeof(struct seccomp_data);
    default:
        return instruction.k;
    }
}

// Not for a division by zero.
static uint32_t compute(unsigned operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return a / b;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    case BPF_NEG:
        return -a;
    default:
        return a ^ b;
    }
}

static bool is_taken(unsigned test, uint64_t a, uint64_t b)
{
    return test == BPF_JEQ ? a == b : test == BPF_JGT ? a > b : test == BPF_JGE ? a >= b : a & b;
}

static enum filter_verdict verdict_of(uint64_t result)
{
    uint64_t action = result & (UNKNOWN | SECCOMP_RET_ACTION_FULL);
    uint64_t error = result & SECCOMP_RET_DATA;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return FILTER_ALLOWS;
    if (action != SECCOMP_RET_ERRNO || !error)
        return FILTER_HARMS;
    return error == ENOSYS ? FILTER_LACKS : FILTER_REFUSES;
}

// The paths still to be followed. The last is the one that is running.
struct search {
    struct machine paths[MAX_OPEN_BRANCHES];
    size_t count;
};

// Returns the verdict if that ends a path, and else the best one.
static enum filter_verdict step(struct search *search, const struct sock_filter *program,
                                const struct call *call)
{
    struct machine *machine = &search->paths[search->count - 1];
    struct sock_filter instruction = program[machine->next++];
    unsigned operation = BPF_OP(instruction.code);
    uint64_t operand = BPF_SRC(instruction.code) == BPF_X ? machine->x : instruction.k;
    bool is_known = !((machine->a | operand) & UNKNOWN);
    switch (BPF_CLASS(instruction.code)) {
    case BPF_LD:
        machine->a = load(machine, call, instruction);
        break;
    case BPF_LDX:
        machine->x = load(machine, call, instruction);
        break;
    case BPF_ST:
        machine->memory[instruction.k] = machine->a;
        break;
    case BPF_STX:
        machine->memory[instruction.k] = machine->x;
        break;
    case BPF_MISC:
        if (BPF_MISCOP(instruction.code) == BPF_TAX)
            machine->x = machine->a;
        else
            machine->a = machine->x;
        break;
    case BPF_ALU:
        // A division by zero returns 0, which kills.
        if (operation == BPF_DIV && !(uint32_t)operand)
            return FILTER_HARMS;
        machine->a =
            is_known ? compute(operation, (uint32_t)machine->a, (uint32_t)operand) : UNKNOWN;
        break;
    case BPF_JMP:
        if (operation == BPF_JA) {
            machine->next += instruction.k;
        } else if (is_known) {
            machine->next +=
                is_taken(operation, machine->a, operand) ? instruction.jt : instruction.jf;
        } else if (search->count == MAX_OPEN_BRANCHES) {
            return FILTER_HARMS;
        } else {
            search->paths[search->count] = *machine;
            search->paths[search->count++].next += instruction.jt;
            machine->next += instruction.jf;
        }
        break;
    default:
        search->count--;
        return verdict_of(BPF_RVAL(instruction.code) == BPF_A ? machine->a : instruction.k);
    }
    return FILTER_ALLOWS;
}

enum filter_verdict filter_judge(const struct sock_fprog *program, const struct call *call)
{
    struct search search;
    enum filter_verdict worst = FILTER_ALLOWS;
    search.paths[0] = (struct machine){0};
    search.count = 1;
    for (unsigned steps = 0; search.count && worst != FILTER_HARMS; steps++) {
        enum filter_verdict verdict =
            steps < MAX_STEPS ? step(&search, program->filter, call) : FILTER_HARMS;
        worst = verdict > worst ? verdict : worst;
    }
    return worst;
}
