// Where control goes after an instruction, on any CPU.
#ifndef ARCH_FLOW_H
#define ARCH_FLOW_H

enum flow {
    FLOW_NEXT,
    FLOW_CALL,   // to a target, or indirect if that is 0
    FLOW_BRANCH, // to a target or the next instruction
    // From here on, the next instruction does not follow.
    FLOW_JUMP,
    FLOW_INDIRECT_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
};

#endif
