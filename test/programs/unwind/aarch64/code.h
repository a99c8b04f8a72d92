// The assembly of the programs in the folder above.
#define SAVED_REGISTER "x19"

#define FIBER_CODE                                         \
    "enter: mov sp, x0; mov x19, x1; mov x30, x3; br x2\n" \
    "trampoline: blr x19; udf #0\n"                        \
    "nop; nop\n"                                           \
    "finish: udf #0\n"

// A function that calls another, which counts down. `last` comes before each returns.
#define NESTED_CODE(last)                                                    \
    "str x30, [sp, #-16]!; bl 2f; ldr x30, [sp], #16\n" last "ret; udf #0\n" \
    "2: str x30, [sp, #-16]!\n" COUNT_DOWN_CODE last "ldr x30, [sp], #16; ret\n"
// By the second argument.
#define MOVE_STACK_CODE "add sp, sp, x1\n"
