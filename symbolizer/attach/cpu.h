// All that attaching knows of the CPU: its registers, how a system call is made again, and how the
// stub is entered. Each CPU has a folder with this and the stub.
#ifndef ATTACH_CPU_H
#define ATTACH_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

enum {
    CPU_MAX_DWARF_REGISTERS = 33,
    CPU_MAX_FRAME_WORDS = 1280,
    CPU_MAX_VECTOR_WORDS = 1100,
    CPU_SIGNAL_RETURN_SIZE = 9,
    CPU_TRAP_WORDS = 4,
    CPU_TRANSFER_ARGUMENTS = 3,
};

// The kernel's own results for a call that is to be made again.
enum {
    RESTART_BY_FLAGS = -512,
    RESTART_ALWAYS = -513,
    RESTART_WITHOUT_HANDLER = -514,
    RESTART_FROM_NOTE = -516,
};

struct cpu_facts {
    unsigned machine;           // ELF e_machine
    unsigned indirect_type;     // of the relocations that hold the result of a resolver
    unsigned thread_local_type; // and of those with an offset from the thread pointer
    unsigned stub_type;         // and of a PLT's, if libc's memcpy is not found by the first
    const char *unwinder;       // libunwind's file
    bool prepares_restarts;     // see cpu_yield_to_handler()
    size_t transfer_room;       // where that lies in a transfer's frame
};

extern const struct cpu_facts cpu_facts;

struct cpu_registers {
    struct user_regs_struct set; // as ptrace has them, under NT_PRSTATUS
    // The rest is for a CPU whose set lacks it, and whose stub cannot save the vector registers.
    uint64_t thread_pointer;
    struct {
        long number, result;
        uint64_t first_argument;
        bool is_restarted_by_us;
    } call;
    bool is_in_odd_mode; // to which the stub could not bring it back
    uint64_t vectors[CPU_MAX_VECTOR_WORDS], plain_vectors[CPU_MAX_VECTOR_WORDS / 16];
};

// What the stub keeps on the thread's own stack. Its first word is set when the stub is parked.
struct cpu_frame {
    uint64_t address;
    size_t size;
    uint64_t words[CPU_MAX_FRAME_WORDS];
};

// Whether this machine has what the stub needs.
bool cpu_can_run_stub(void);
// Of a stopped thread.
bool cpu_read_registers(pid_t tid, struct cpu_registers *ret);
bool cpu_write_registers(pid_t tid, const struct cpu_registers *registers);
// The address that a return address stands for. Some CPUs sign them.
uint64_t cpu_code_address(uint64_t word);
// After a system call, also one that will be made again, this is the next instruction's.
uint64_t cpu_pc(const struct cpu_registers *registers);
uint64_t cpu_sp(const struct cpu_registers *registers);
uint64_t cpu_thread_pointer(const struct cpu_registers *registers);
// Where libc's description of the thread is, given its size.
uint64_t cpu_thread_descriptor(const struct cpu_registers *registers, size_t size);
// Returns how many there are.
size_t cpu_dwarf_registers(const struct cpu_registers *registers,
                           uint64_t ret[CPU_MAX_DWARF_REGISTERS]);
bool cpu_is_signal_return(const uint8_t code[CPU_SIGNAL_RETURN_SIZE]);

// The system call that the thread was stopped on its way out of, or -1.
long cpu_call_number(const struct cpu_registers *registers);
uint64_t cpu_call_argument(const struct cpu_registers *registers, unsigned index);
long cpu_call_result(const struct cpu_registers *registers);

// That call was cut short, and the kernel will make it again.
static inline bool cpu_call_restarts(const struct cpu_registers *registers)
{
    long result = cpu_call_result(registers);
    return cpu_call_number(registers) >= 0 &&
           (result == RESTART_BY_FLAGS || result == RESTART_ALWAYS ||
            result == RESTART_WITHOUT_HANDLER || result == RESTART_FROM_NOTE);
}

// It will do so by restart_syscall, which goes on with the time that is left.
static inline bool cpu_call_resumes_from_note(const struct cpu_registers *registers)
{
    return cpu_call_restarts(registers) && cpu_call_result(registers) == RESTART_FROM_NOTE;
}

// Has it made again, unless a handler runs first.
void cpu_restart_call(struct cpu_registers *registers);

// Some kernels prepare a restart before they stop the thread, and then no register asks for one. On
// any other, these three do nothing and return false.
//
// A handler is about to run, so takes back cpu_restart_call().
bool cpu_yield_to_handler(struct cpu_registers *registers);
// For a thread that is entering restart_syscall: has it make the call with this number instead.
bool cpu_replace_call(pid_t tid, long number);
// Changes `registers` to make an idle call in the stub. At that one's end, `original` can be set as
// it is changed here, and the kernel decides anew whether to restart its call.
bool cpu_plan_idle_call(struct cpu_registers *registers, struct cpu_registers *original,
                        uint64_t stub);

// What lets the stub go back to `registers` and to the signal mask.
struct cpu_frame cpu_plan_frame(const struct cpu_registers *registers, uint64_t mask,
                                uint64_t patience_ns);
// Changes the registers to those with which the stub at `stub` starts.
void cpu_enter_stub(struct cpu_registers *registers, uint64_t stub, const struct cpu_frame *frame,
                    uint64_t memory_size);
// What lets the stub's transfer return as the call did that the thread has just left. Its first
// word is for the caller, and so are TRANSFER_ROOM bytes at cpu_facts.transfer_room.
struct cpu_frame cpu_plan_transfer_frame(const struct cpu_registers *registers);
// Has that call made at `pc`, with other first arguments.
void cpu_enter_transfer(struct cpu_registers *registers, uint64_t pc, const struct cpu_frame *frame,
                        const uint64_t arguments[CPU_TRANSFER_ARGUMENTS]);
// For a thread that sleeps in the trap, and has these words on top of its stack: has it return.
void cpu_leave_trap(struct cpu_registers *registers, const uint64_t stack[CPU_TRAP_WORDS]);
// Goes on at `pc`, outside any system call.
void cpu_jump(struct cpu_registers *registers, uint64_t pc);

#endif
