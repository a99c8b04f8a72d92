// What depends on the CPU, apart from the other headers in this folder. All of it is signal-safe.
//
// Besides what is declared here, a CPU's cpu.h defines a few inline functions, the DWARF numbers of
// its registers, its stack conventions, its smallest page, its ELF constants, and:
// - struct registers, what a walk needs to know about one frame: pc, sp, fp and whatever else the
//   CPU's step uses, such as a link register. Those others are 0 when they are not known.
// - ARCH_KEPT_REGISTERS(X), which is X(member, DWARF number) for each that is a real register.
// - ARCH_CALLER_REGISTERS(): those of the calling function's caller, as they will be when the call
//   returns. ARCH_CALLER_STACK() is its stack pointer alone.
// - ARCH_HAS_LINK_REGISTER: a call leaves its return address in ARCH_REGISTER_RETURN.
// - ARCH_RECORD_ENDS_FRAME: the caller's stack pointer lies right above a frame record.
// - ARCH_TABLES_MAY_LAG: compilers in common use write unwind tables that hold only at calls.
// - ARCH_CALL_KEEPS_ARGUMENTS: the result of a system call does not replace its first argument.
// - ARCH_IDLE_CONSTRUCTORS: how many the compiler may add to a library that works without them.
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#if defined(__x86_64__)
#include "arch/x86_64/cpu.h"
#elif defined(__aarch64__)
#include "arch/aarch64/cpu.h"
#else
#error "Sampler has not been ported to this CPU"
#endif

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

_Static_assert(sizeof(uintptr_t) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the agent takes any CPU to be 64-bit and little-endian");

// At start-up, with getauxval().
void arch_init(unsigned long (*auxiliary_value)(unsigned long type));
// The stack that a signal frame and the first steps of the agent's handler take.
size_t arch_room_for_tick(void);
void arch_set_thread_pointer(uintptr_t pointer);
// False if the host has plainly put its own in the place of libc's. Makes no system call.
bool arch_has_libc_thread_pointer(void);

// Where on the stack the pc of a caller that a walk has reached was read; 0 if it was not.
static inline uintptr_t arch_return_place(const struct registers *caller);
// For registers that have become a caller's in another way than by arch_step().
static inline void arch_reach_caller(struct registers *caller, uintptr_t return_place);
// Where any call made with this stack pointer leaves its return address; 0 if calls push nothing.
static inline uintptr_t arch_pushed_return_place(uintptr_t sp);
// The address that a saved return address stands for. Some CPUs sign them.
static inline uintptr_t arch_return_address(uintptr_t word);
// The address in it; 0 if it is not known, or there is none.
static inline uintptr_t arch_link_register(const struct registers *at);
// An operation in unwind tables, of this CPU's own and without operands, that changes no rule.
static inline bool arch_table_operation_is_advisory(unsigned code);

struct registers arch_context_registers(const ucontext_t *context);
// Where a ucontext_t keeps the register with this DWARF number.
size_t arch_context_offset(unsigned dwarf_register);
// The signal arrived on the way out of a system call.
bool arch_context_left_system_call(const ucontext_t *context);
// Whether the instruction is about to be tried again, as it is after a page fault.
bool arch_context_left_fault(const ucontext_t *context);
long arch_context_result(const ucontext_t *context);
// That call looks like one that unblocked signals, so the signal may be long overdue.
bool arch_context_unblocked_signals(const ucontext_t *context);
// The number of the system call that the kernel has set up to be made again, or -1.
long arch_context_restarted_call(const ucontext_t *context);
// Whether it has left the call with this number, for all that it and the code before its pc tell.
bool arch_context_follows_call(const ucontext_t *context, const uint8_t *code, size_t size,
                               long number);
// One of its six arguments. For the first, see ARCH_CALL_KEEPS_ARGUMENTS.
long arch_context_argument(const ucontext_t *context, unsigned index);
// Makes that call return `result` instead.
void arch_context_end_call(ucontext_t *context, long result);
// For a context that has left this call: makes it again.
void arch_context_restart_call(ucontext_t *context, long number, long first_argument);
// The same with 0 for its second argument, and then the first result stands. Writes to the
// ARCH_REPEAT_ROOM bytes below the stack pointer, but for the red zone.
void arch_context_repeat_call(ucontext_t *context, long number, long first_argument);
// Turns a context that has left a system call into one that has also just entered `function`.
void arch_context_enter(ucontext_t *context, uintptr_t function, struct registers caller);
// If the registers are those with which the kernel enters a handler, that handler's context and
// signal. Else NULL.
const ucontext_t *arch_context_of_handler(const ucontext_t *context, int *signo);
// The return address that makecontext() puts under a coroutine's first frame.
uintptr_t arch_context_first_return(const ucontext_t *made);

// `code` holds the bytes that end at `return_address`. *target is 0 for an indirect call.
bool arch_follows_call(const uint8_t code[ARCH_CALL_SIZE], uintptr_t return_address,
                       uintptr_t *target);
// Whether the code returns from a signal handler. Its context then lies ARCH_SIGNAL_CONTEXT_OFFSET
// above the stack pointer, and its system call ARCH_SIGNAL_RETURN_CALL bytes into it.
bool arch_is_signal_return(const uint8_t code[ARCH_STUB_SIZE]);
// The function that starts with `code` may only jump on to another.
bool arch_is_stub(const uint8_t code[ARCH_PEEK_SIZE]);
// If the code at `address` only jumps through a word in memory, that word's address. Else 0.
uintptr_t arch_stub_slot(const uint8_t code[ARCH_STUB_SIZE], uintptr_t address);
// Where the last bytes are that would point the frame pointer at the stack. False if there are
// none.
bool arch_find_last_record_setup(const uint8_t *code, size_t size, size_t *ret);
// At least so many bytes lie between the stack pointer and the frame record, after this prologue.
size_t arch_least_frame_size(const uint8_t code[ARCH_PROLOGUE_SIZE]);
// Whether this code may make its frame larger than that, as alloca() does. Errs towards true.
bool arch_may_grow_frame(const uint8_t *code, size_t size);

void arch_call_on_stack(void (*function)(void *), void *argument, void *stack_top);
// clone() for a child that borrows the caller's stack, so `flags` must have CLONE_VM and
// CLONE_CHILD_CLEARTID, and all signals must be blocked. Returns its id or a negative errno. The
// wait is on a futex, since one under CLONE_VFORK would keep the process from ever being stopped.
long arch_clone_and_wait(unsigned long flags, void (*function)(void *), void *argument);
// Where `sampler` has a thread go on with a read or write that its stop has cut short. It has its
// own copy, but no stack can be walked through that.
void arch_finish_transfer(void);
// The sa_restorer for a raw rt_sigaction().
void arch_signal_return(void);

// A signal handler that asks arch_relay_hook where the real handler is and by how much its signal
// frame has moved, then enters that handler as the kernel would have. `frame` is NULL if it was
// called as a plain function.
struct relay_target {
    void (*handler)(int);
    intptr_t frame_shift;
};
void arch_relay(int signo);
extern struct relay_target (*arch_relay_hook)(int signo, ucontext_t *frame);

// Makes a context that is about to run arch_relay() enter the target instead.
void arch_skip_relay(ucontext_t *context, struct relay_target target);
// Where the context of a signal frame like this one would be, on a stack that ends at `top`.
uintptr_t arch_signal_frame_below(const ucontext_t *frame, uintptr_t top);
// Copies a signal frame to just below `top` and returns the distance; 0 if it would pass `floor`.
intptr_t arch_move_signal_frame(ucontext_t *frame, uintptr_t top, uintptr_t floor);

#endif
