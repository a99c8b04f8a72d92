// Searches machine code for the ways out of a function, or to one address, the most trustworthy
// first. It steps over calls, reads code only through peek(), and gives up after a bounded number
// of instructions. Signal-safe, in shelter, as it needs 12 KiB of stack.
#ifndef UNWIND_ANALYSIS_ROUTES_H
#define UNWIND_ANALYSIS_ROUTES_H

#include "unwind/analysis/machine.h"

// How far a route may be from anything that can really happen.
enum doubt {
    DOUBT_NONE,
    DOUBT_CALL,  // it passes a call, which might not return
    DOUBT_JUMP,  // it has met an indirect jump
    DOUBT_GUESS, // it runs on where the code may well end
    DOUBT_SECOND_GUESS,
    DOUBT_COUNT,
};

enum {
    ROUTES_MAX_STRETCHES = 512,
    ROUTES_WINDOW_SIZE = 1024,
};

// Instructions in a row, of which only the last may branch, jump or call. Stretches form a tree.
struct stretch {
    uintptr_t start;
    uint16_t size; // 0 until it has been read
    uint16_t parent, next_waiting;
    uint8_t doubt;
};

struct routes {
    uintptr_t goal;
    unsigned count, instructions_left;
    uint16_t waiting[DOUBT_COUNT];               // a stack for each; stretch 0 is none
    uint16_t by_start[2 * ROUTES_MAX_STRETCHES]; // a hash table
    struct stretch stretches[ROUTES_MAX_STRETCHES];
    struct range window;
    uint8_t code[ROUTES_WINDOW_SIZE + ARCH_MAX_INSTRUCTION_SIZE];
};

// A route that has come to the goal, a return or an indirect jump.
struct route {
    unsigned last; // stretch
    enum doubt doubt;
    bool is_at_goal;
    uintptr_t address; // of the instruction that it has come to
    struct effects instruction;
};

// `goal` may be 0.
void routes_init(struct routes *routes, uintptr_t start, uintptr_t goal);
bool routes_next(struct routes *routes, struct route *ret);
// Says where a route goes after its indirect jump.
void routes_extend(struct routes *routes, const struct route *route, uintptr_t address,
                   enum doubt doubt);
// The same for a jump through a fixed slot, such as a PLT stub's. False for any other.
bool routes_extend_through_slot(struct routes *routes, const struct route *route, enum doubt doubt);
// Runs the route from its start on a fresh machine, but not the instruction at the goal.
void routes_run(struct routes *routes, const struct route *route, struct machine *machine);

#endif
