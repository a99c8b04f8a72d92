#include "attach/cpu.h"

#include "arch/aarch64/encoding.h"
#include "arch/aarch64/signal_frame.h"
#include "attach/aarch64/call.h"
#include "attach/aarch64/frame.h"
#include "attach/register_sets.h"
#include "base/units.h"

#include <elf.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    // Missing from older headers.
    STREAMING_SET = 0x40b,
    SHADOW_STACK_SET = 0x410,

    HAS_SCALABLE_VALUES = 1,
    BRANCH_TYPE_BITS = 3 << 10,
    STACK_ALIGNMENT = 16,
    // The stub's own.
    FRAME_REGISTER = 19,
    SIZE_REGISTER = 20,
};

// As ptrace begins a set of scalable vectors. Their values follow as they do in a signal frame.
struct scalable_header {
    uint32_t size, max_size;
    uint16_t length, max_length, flags, reserved;
};

_Static_assert(sizeof((struct cpu_registers *)0)->plain_vectors >=
                   sizeof(struct user_fpsimd_struct),
               "there is room for them");

const struct cpu_facts cpu_facts = {
    .machine = EM_AARCH64,
    .indirect_type = R_AARCH64_IRELATIVE,
    .thread_local_type = R_AARCH64_TLS_TPREL,
    .stub_type = R_AARCH64_JUMP_SLOT,
    .unwinder = "libunwind-aarch64.so.8",
    .prepares_restarts = true,
    .transfer_room = TRANSFER_ROOM_OFFSET,
};

bool cpu_can_run_stub(void)
{
    return true;
}

// Its size is 0 unless the thread is using more than the plain vector registers.
static struct scalable_header header_of(const uint64_t *set)
{
    struct scalable_header header;
    memcpy(&header, set, sizeof header);
    bool is_live = header.flags & HAS_SCALABLE_VALUES && header.size > sizeof header;
    return is_live ? header : (struct scalable_header){0};
}

static bool is_in_odd_mode(pid_t tid)
{
    uint64_t streaming[2] = {0}, shadow_stack[3] = {0};
    register_set_read(tid, STREAMING_SET, streaming, sizeof streaming);
    register_set_read(tid, SHADOW_STACK_SET, shadow_stack, sizeof shadow_stack);
    return header_of(streaming).size || shadow_stack[0] & 1;
}

bool cpu_read_registers(pid_t tid, struct cpu_registers *ret)
{
    *ret = (struct cpu_registers){0};
    if (register_set_read(tid, NT_PRSTATUS, &ret->set, sizeof ret->set) != sizeof ret->set ||
        !register_set_read(tid, NT_ARM_TLS, &ret->thread_pointer, sizeof ret->thread_pointer) ||
        !register_set_read(tid, NT_PRFPREG, ret->plain_vectors, sizeof(struct user_fpsimd_struct)))
        return false;
    register_set_read(tid, NT_ARM_SVE, ret->vectors, sizeof ret->vectors);
    ret->is_in_odd_mode = is_in_odd_mode(tid) || header_of(ret->vectors).size > sizeof ret->vectors;
    call_find(tid, ret);
    return true;
}

// Any system call forgets the scalable vectors, so the stub could not have saved them.
bool cpu_write_registers(pid_t tid, const struct cpu_registers *registers)
{
    size_t size = header_of(registers->vectors).size;
    bool has_vectors = registers->is_in_odd_mode ||
                       (size ? register_set_write(tid, NT_ARM_SVE, registers->vectors, size)
                             : register_set_write(tid, NT_PRFPREG, registers->plain_vectors,
                                                  sizeof(struct user_fpsimd_struct)));
    return has_vectors &&
           register_set_write(tid, NT_PRSTATUS, &registers->set, sizeof registers->set);
}

uint64_t cpu_code_address(uint64_t word)
{
    register uint64_t lr __asm__("x30") = word;
    __asm__("hint #7" : "+r"(lr)); // xpaclri
    return lr;
}

uint64_t cpu_pc(const struct cpu_registers *registers)
{
    return registers->set.pc + (cpu_call_restarts(registers) ? ARM_INSTRUCTION_SIZE : 0);
}

uint64_t cpu_sp(const struct cpu_registers *registers)
{
    return registers->set.sp;
}

uint64_t cpu_thread_pointer(const struct cpu_registers *registers)
{
    return registers->thread_pointer;
}

uint64_t cpu_thread_descriptor(const struct cpu_registers *registers, size_t size)
{
    return registers->thread_pointer - size;
}

size_t cpu_dwarf_registers(const struct cpu_registers *registers,
                           uint64_t ret[CPU_MAX_DWARF_REGISTERS])
{
    memcpy(ret, registers->set.regs, sizeof registers->set.regs);
    ret[ARM_LR] = cpu_code_address(ret[ARM_LR]);
    ret[ARM_SP] = registers->set.sp;
    return ARM_SP + 1;
}

bool cpu_is_signal_return(const uint8_t code[CPU_SIGNAL_RETURN_SIZE])
{
    return arm_is_signal_return((struct bytes){code, CPU_SIGNAL_RETURN_SIZE});
}

static void put(struct cpu_frame *frame, size_t offset, const void *data, size_t size)
{
    memcpy((char *)frame->words + offset, data, size);
}

static void put_word(struct cpu_frame *frame, size_t offset, uint64_t word)
{
    put(frame, offset, &word, sizeof word);
}

static size_t aligned(size_t size)
{
    return (size + STACK_ALIGNMENT - 1) / STACK_ALIGNMENT * STACK_ALIGNMENT;
}

// A signal frame that begins at `start`, and has `more` bytes of room at its end. Its empty
// alternate stack is one that the kernel will not install.
static struct cpu_frame frame_of(const struct cpu_registers *registers, size_t start, size_t more)
{
    struct cpu_frame frame = {.size = start + SIGNAL_FRAME_LEAST_SIZE + more};
    struct user_fpsimd_struct plain;
    memcpy(&plain, registers->plain_vectors, sizeof plain);
    struct fpsimd_context record = {{FPSIMD_MAGIC, sizeof record}, plain.fpsr, plain.fpcr, {0}};
    memcpy(record.vregs, plain.vregs, sizeof record.vregs);
    frame.address = registers->set.sp - registers->set.sp % STACK_ALIGNMENT - frame.size;
    put(&frame, start + SIGNAL_FRAME_X(0), &registers->set, sizeof registers->set);
    put(&frame, start + SIGNAL_FRAME_RECORDS, &record, sizeof record);
    return frame;
}

// Long vectors fit only beyond the usual records, so all go there.
static struct cpu_frame frame_with_vectors(const struct cpu_registers *registers)
{
    const size_t end_size = STACK_ALIGNMENT, place = SIGNAL_FRAME_LEAST_SIZE - end_size;
    struct scalable_header header = header_of(registers->vectors);
    if (!header.size)
        return frame_of(registers, 0, 0);
    size_t values = SVE_SIG_REGS_SIZE((size_t)header.length / SVE_VQ_BYTES);
    struct sve_context record = {{SVE_MAGIC, (uint32_t)aligned(sizeof record + values)},
                                 .vl = header.length};
    struct extra_context extra = {{EXTRA_MAGIC, sizeof extra},
                                  .size = record.head.size + (uint32_t)end_size};
    struct cpu_frame frame = frame_of(registers, 0, sizeof extra + extra.size);
    size_t beyond = place + sizeof extra + end_size;
    extra.datap = frame.address + beyond;
    put(&frame, place, &extra, sizeof extra);
    put(&frame, beyond, &record, sizeof record);
    put(&frame, beyond + sizeof record, (const char *)registers->vectors + sizeof header, values);
    return frame;
}

struct cpu_frame cpu_plan_frame(const struct cpu_registers *registers, uint64_t mask,
                                uint64_t patience_ns)
{
    struct cpu_frame frame = frame_with_vectors(registers);
    bool resumes = cpu_call_resumes_from_note(registers);
    bool ends_at_handler = resumes || (cpu_call_restarts(registers) &&
                                       cpu_call_result(registers) == RESTART_WITHOUT_HANDLER);
    put_word(&frame, SIGNAL_FRAME_MASK, mask);
    put_word(&frame, FRAME_PATIENCE, patience_ns / NS_PER_SECOND);
    put_word(&frame, FRAME_PATIENCE + sizeof(uint64_t), patience_ns % NS_PER_SECOND);
    put_word(&frame, FRAME_INTERRUPTED_PC, ends_at_handler ? cpu_pc(registers) : 0);
    put_word(&frame, FRAME_RESUMES, resumes);
    return frame;
}

void cpu_enter_stub(struct cpu_registers *registers, uint64_t stub, const struct cpu_frame *frame,
                    uint64_t memory_size)
{
    unsigned long long *x = registers->set.regs;
    cpu_jump(registers, stub);
    registers->set.sp = x[FRAME_REGISTER] = frame->address;
    x[ARM_CALL_NUMBER] = SYS_mmap;
    x[0] = x[5] = 0;
    x[1] = x[SIZE_REGISTER] = memory_size;
    x[2] = PROT_READ | PROT_WRITE;
    x[3] = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    x[4] = (uint64_t)-1;
}

struct cpu_frame cpu_plan_transfer_frame(const struct cpu_registers *registers)
{
    return frame_of(registers, TRANSFER_SIGNAL_FRAME, 0);
}

void cpu_enter_transfer(struct cpu_registers *registers, uint64_t pc, const struct cpu_frame *frame,
                        const uint64_t arguments[CPU_TRANSFER_ARGUMENTS])
{
    memcpy(registers->set.regs, arguments, CPU_TRANSFER_ARGUMENTS * sizeof *arguments);
    registers->set.sp = frame->address;
    cpu_jump(registers, pc);
}

void cpu_leave_trap(struct cpu_registers *registers, const uint64_t stack[CPU_TRAP_WORDS])
{
    registers->set.regs[0] = stack[2];
    registers->set.regs[ARM_LR] = stack[3];
    registers->set.sp += CPU_TRAP_WORDS * sizeof *stack;
    cpu_jump(registers, stack[3]);
}

// After an indirect jump, the CPU would ask for a landing pad there.
void cpu_jump(struct cpu_registers *registers, uint64_t pc)
{
    registers->set.pc = pc;
    registers->set.pstate &= ~(uint64_t)BRANCH_TYPE_BITS;
    registers->call =
        (typeof(registers->call)){.number = -1, .result = (long)registers->set.regs[0]};
}
