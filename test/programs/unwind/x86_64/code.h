// The assembly of the programs in the folder above.
#define SAVED_REGISTER "rbx"

#define FIBER_CODE                                                  \
    "enter: mov %rdi, %rsp; mov %rsi, %rbx; push %rcx; jmp *%rdx\n" \
    "trampoline: push %rcx; call *%rbx; ud2\n"                      \
    ".fill 8, 1, 0x90\n"                                            \
    "finish: ud2\n"

// A function that calls another, which counts down. `last` comes before each returns.
#define NESTED_CODE(last)                                            \
    "sub $8, %rsp; call 2f; add $8, %rsp\n" last "ret; int3; int3\n" \
    "2: push %rsi\n" COUNT_DOWN_CODE last "pop %rsi; ret\n"
// By the second argument.
#define MOVE_STACK_CODE "add %rsi, %rsp\n"
