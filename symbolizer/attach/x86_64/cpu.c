#include "attach/cpu.h"

#include "arch/transfer_room.h"
#include "attach/register_sets.h"
#include "base/units.h"

#include <cpuid.h>
#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    RED_ZONE = 128,
    SYSCALL_SIZE = 2,
    TRANSFER_WORDS = 6,
    TRAP_FLAG = 1 << 8,
    DIRECTION_FLAG = 1 << 10,
    ALIGNMENT_FLAG = 1 << 18,
};

const struct cpu_facts cpu_facts = {
    .machine = EM_X86_64,
    .indirect_type = R_X86_64_IRELATIVE,
    .thread_local_type = R_X86_64_TPOFF64,
    .unwinder = "libunwind-x86_64.so.8",
    .transfer_room = TRANSFER_WORDS * sizeof(uint64_t),
};

bool cpu_can_run_stub(void)
{
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE;
}

bool cpu_read_registers(pid_t tid, struct cpu_registers *ret)
{
    return register_set_read(tid, NT_PRSTATUS, &ret->set, sizeof ret->set) == sizeof ret->set;
}

bool cpu_write_registers(pid_t tid, const struct cpu_registers *registers)
{
    return register_set_write(tid, NT_PRSTATUS, &registers->set, sizeof registers->set);
}

uint64_t cpu_code_address(uint64_t word)
{
    return word;
}

uint64_t cpu_pc(const struct cpu_registers *registers)
{
    return registers->set.rip;
}

uint64_t cpu_sp(const struct cpu_registers *registers)
{
    return registers->set.rsp;
}

uint64_t cpu_thread_pointer(const struct cpu_registers *registers)
{
    return registers->set.fs_base;
}

uint64_t cpu_thread_descriptor(const struct cpu_registers *registers, size_t size)
{
    (void)size;
    return registers->set.fs_base;
}

size_t cpu_dwarf_registers(const struct cpu_registers *registers,
                           uint64_t ret[CPU_MAX_DWARF_REGISTERS])
{
    const struct user_regs_struct *r = &registers->set;
    const uint64_t values[] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
                               r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
                               r->r12, r->r13, r->r14, r->r15, r->rip};
    memcpy(ret, values, sizeof values);
    return sizeof values / sizeof *values;
}

bool cpu_is_signal_return(const uint8_t code[CPU_SIGNAL_RETURN_SIZE])
{
    // mov $15, %rax; syscall
    return memcmp(code, "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", CPU_SIGNAL_RETURN_SIZE) == 0;
}

long cpu_call_number(const struct cpu_registers *registers)
{
    return (long)registers->set.orig_rax;
}

uint64_t cpu_call_argument(const struct cpu_registers *registers, unsigned index)
{
    const struct user_regs_struct *r = &registers->set;
    return (const uint64_t[]){r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9}[index];
}

long cpu_call_result(const struct cpu_registers *registers)
{
    return (long)registers->set.rax;
}

void cpu_restart_call(struct cpu_registers *registers)
{
    registers->set.rax = (uint64_t)RESTART_WITHOUT_HANDLER;
}

bool cpu_yield_to_handler(struct cpu_registers *registers)
{
    (void)registers;
    return false;
}

bool cpu_replace_call(pid_t tid, long number)
{
    (void)tid, (void)number;
    return false;
}

bool cpu_plan_idle_call(struct cpu_registers *registers, struct cpu_registers *original,
                        uint64_t stub)
{
    (void)registers, (void)original, (void)stub;
    return false;
}

static struct cpu_frame frame_of(const struct user_regs_struct *r, const uint64_t *words,
                                 size_t count)
{
    struct cpu_frame frame = {.size = count * sizeof *words};
    frame.address = r->rsp - RED_ZONE - frame.size;
    memcpy(frame.words, words, frame.size);
    return frame;
}

// The order of the words is that of FRAME_* in stub.S.
struct cpu_frame cpu_plan_frame(const struct cpu_registers *registers, uint64_t mask,
                                uint64_t patience_ns)
{
    struct user_regs_struct r = registers->set;
    long result = cpu_call_result(registers);
    uint64_t interrupted_pc = 0;
    if (cpu_call_restarts(registers)) {
        if (result == RESTART_WITHOUT_HANDLER || result == RESTART_FROM_NOTE)
            interrupted_pc = r.rip;
        r.rax = result == RESTART_FROM_NOTE ? SYS_restart_syscall : r.orig_rax;
        r.rip -= SYSCALL_SIZE;
    }
    // clang-format off
    const uint64_t words[] = {
        0, mask, patience_ns / NS_PER_SECOND, patience_ns % NS_PER_SECOND, 0, 0, interrupted_pc,
        r.r15, r.r14, r.r13, r.r12, r.r11, r.r10, r.r9, r.r8,
        r.rbp, r.rdi, r.rsi, r.rdx, r.rcx, r.rbx, r.rax, r.eflags, r.rip,
    };
    // clang-format on
    return frame_of(&r, words, sizeof words / sizeof *words);
}

void cpu_enter_stub(struct cpu_registers *registers, uint64_t stub, const struct cpu_frame *frame,
                    uint64_t memory_size)
{
    struct user_regs_struct *r = &registers->set;
    cpu_jump(registers, stub);
    r->eflags &= ~(uint64_t)(TRAP_FLAG | DIRECTION_FLAG | ALIGNMENT_FLAG);
    r->rsp = r->rbp = frame->address;
    r->rax = SYS_mmap;
    r->rdi = r->r9 = 0;
    r->rsi = r->r12 = memory_size;
    r->rdx = PROT_READ | PROT_WRITE;
    r->r10 = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    r->r8 = (uint64_t)-1;
}

struct cpu_frame cpu_plan_transfer_frame(const struct cpu_registers *registers)
{
    const struct user_regs_struct *r = &registers->set;
    struct cpu_frame frame =
        frame_of(r, (const uint64_t[TRANSFER_WORDS]){0, r->rdi, r->rsi, r->rdx, r->eflags, r->rip},
                 TRANSFER_WORDS);
    frame.address -= TRANSFER_ROOM;
    return frame;
}

void cpu_enter_transfer(struct cpu_registers *registers, uint64_t pc, const struct cpu_frame *frame,
                        const uint64_t arguments[CPU_TRANSFER_ARGUMENTS])
{
    struct user_regs_struct *r = &registers->set;
    r->rdi = arguments[0];
    r->rsi = arguments[1];
    r->rdx = arguments[2];
    r->rax = r->orig_rax;
    r->rsp = frame->address;
    cpu_jump(registers, pc);
}

void cpu_leave_trap(struct cpu_registers *registers, const uint64_t stack[CPU_TRAP_WORDS])
{
    registers->set.rax = stack[2];
    registers->set.rsp += CPU_TRAP_WORDS * sizeof *stack;
    cpu_jump(registers, stack[3]);
}

void cpu_jump(struct cpu_registers *registers, uint64_t pc)
{
    registers->set.rip = pc;
    registers->set.orig_rax = (uint64_t)-1;
}
