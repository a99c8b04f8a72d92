// All that attaching knows of the CPU: its registers, how a system call is made again, and how the
// stub is entered. Each CPU has a folder with this and the stub.
#ifndef ATTACH_CPU_H
#define ATTACH_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

enum {
    CPU_MAX_DWARF_REGISTERS = 33,
    CPU_MAX_FRAME_WORDS = 48,
    CPU_SIGNAL_RETURN_SIZE = 9,
    CPU_TRAP_WORDS = 4,
    CPU_TRANSFER_WORDS = 6,
    CPU_TRANSFER_ARGUMENTS = 3,
};

struct cpu_facts {
    unsigned machine;           // ELF e_machine
    unsigned indirect_type;     // of the relocations that hold the result of a resolver
    unsigned thread_local_type; // and of those with an offset from the thread pointer
    const char *unwinder;       // libunwind's file
};

extern const struct cpu_facts cpu_facts;

// As ptrace has them, under NT_PRSTATUS.
struct cpu_registers {
    struct user_regs_struct set;
};

// What the stub keeps on the thread's own stack. Its first word is set when the stub is parked.
struct cpu_frame {
    uint64_t address;
    size_t size;
    uint64_t words[CPU_MAX_FRAME_WORDS];
};

// Whether this machine has what the stub needs.
bool cpu_can_run_stub(void);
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
bool cpu_call_restarts(const struct cpu_registers *registers);
// It will do so by restart_syscall, which goes on with the time that is left.
bool cpu_call_resumes_from_note(const struct cpu_registers *registers);
// Has it made again, unless a handler runs first.
void cpu_restart_call(struct cpu_registers *registers);

// What lets the stub go back to `registers` and to the signal mask.
struct cpu_frame cpu_plan_frame(const struct cpu_registers *registers, uint64_t mask,
                                uint64_t patience_ns);
// Changes the registers to those with which the stub at `stub` starts.
void cpu_enter_stub(struct cpu_registers *registers, uint64_t stub, const struct cpu_frame *frame,
                    uint64_t memory_size);
// What lets the stub's transfer return as the call did that the thread has just left. Its first
// word is for the caller, and so are TRANSFER_ROOM bytes after its last.
struct cpu_frame cpu_plan_transfer_frame(const struct cpu_registers *registers);
// Has that call made at `pc`, with other first arguments.
void cpu_enter_transfer(struct cpu_registers *registers, uint64_t pc, const struct cpu_frame *frame,
                        const uint64_t arguments[CPU_TRANSFER_ARGUMENTS]);
// For a thread that sleeps in the trap, and has these words on top of its stack: has it return.
void cpu_leave_trap(struct cpu_registers *registers, const uint64_t stack[CPU_TRAP_WORDS]);
// Goes on at `pc`, outside any system call.
void cpu_jump(struct cpu_registers *registers, uint64_t pc);

#endif
