// The few instructions that a borrowed thread runs for `sampler`. They map some memory, make the
// calls that are listed there, and wait a moment to be fetched back. If nobody comes, they put
// everything back by themselves, so the thread is safe whenever its tracer dies.
#ifndef ATTACH_STUB_H
#define ATTACH_STUB_H

// The start of that memory. Its end is the stack.
#define STUB_FIRST_CALL 0 // the address of a struct stub_call; while it is 0, none is made
#define STUB_SAVED_STATE 64
#define STUB_RESERVED 16384

#define STUB_CALL_ARGUMENTS 8
#define STUB_CALL_RESULT 56
#define STUB_CALL_MASK 64
#define STUB_CALL_EXPECTED 72
#define STUB_CALL_IF_EXPECTED 80
#define STUB_CALL_OTHERWISE 88

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

struct stub_call {
    uint64_t function, arguments[6]; // the addresses of the words that hold them
    uint64_t result;
    uint64_t mask, expected;         // for the result
    uint64_t if_expected, otherwise; // the next call, or 0
};

_Static_assert(offsetof(struct stub_call, result) == STUB_CALL_RESULT &&
                   offsetof(struct stub_call, otherwise) == STUB_CALL_OTHERWISE,
               "the stub knows the layout");

// It starts with the call that maps, waits from `park` on, and unmaps with the first call after
// `unmap`.
extern const uint8_t stub_start[], stub_park[], stub_unmap[], stub_end[];
// A function that is made to return to `trap` sleeps a moment, which ends at `trap_wake`, and then
// goes on at the word `return_address`.
extern const uint8_t stub_trap[], stub_trap_wake[], stub_return_address[];
// Makes a system call, which ends at `transfer_done`, and adds the word on top of the stack to its
// result.
extern const uint8_t stub_transfer[], stub_transfer_done[];

static inline uint64_t stub_label(uint64_t stub, const uint8_t *label)
{
    return stub + (uint64_t)(label - stub_start);
}
#endif

#endif
