// Single steps of the calling thread, each of which ends in SIGTRAP.
#include <stdbool.h>

static inline void steps_prepare(void)
{
}

// From a handler: whether the context that it returns to takes one step.
static inline void steps_take_next(ucontext_t *context, bool takes)
{
    const greg_t trap_flag = 0x100;
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = takes ? *flags | trap_flag : *flags & ~trap_flag;
}

static inline const uint8_t *skip_prefixes(const uint8_t *code)
{
    while (*code == 0xf2 || *code == 0xf3 || *code == 0x3e || *code == 0x66 || *code == 0x67 ||
           *code >> 4 == 4)
        code++;
    return code;
}

// If the instruction that has just led to `context` was a call, where that returns to. Else NULL.
static inline void *return_address_of(const uint8_t *last, const ucontext_t *context)
{
    const uint8_t *code = skip_prefixes(last);
    bool is_call = code[0] == 0xe8 || (code[0] == 0xff && (code[1] >> 3 & 7) == 2);
    return is_call ? *(void **)CONTEXT_SP(context) : NULL;
}

static inline bool is_return(const uint8_t *code)
{
    return *skip_prefixes(code) == 0xc3 || *skip_prefixes(code) == 0xc2;
}

static inline bool is_system_call(const uint8_t *code)
{
    return code[0] == 0x0f && code[1] == 0x05;
}
