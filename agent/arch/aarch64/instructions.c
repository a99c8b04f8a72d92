// Recognizes the few 64-bit ARM instructions that help a walk where unwind information ends.
#include "arch/aarch64/encoding.h"
#include "arch/effects.h"
#include "arch/rule.h"

enum {
    SIZE = ARM_INSTRUCTION_SIZE,
    RECORD_SIZE = 2 * sizeof(uintptr_t),
};

static uint32_t word_at(const uint8_t *code)
{
    return arm_word((struct bytes){code, SIZE}, 0);
}

static enum flow flow_of(uint32_t word)
{
    return arm_flow(word, 0, &(uint64_t){0});
}

static uint32_t first_after_hint(const uint8_t code[ARCH_PEEK_SIZE])
{
    return word_at(arm_is_hint(word_at(code)) ? code + SIZE : code);
}

static bool begins_stub(uint32_t word)
{
    return arm_takes_address(word, 0, &(uint64_t){0}) && arm_subject(word) == ARM_IP0;
}

bool arch_follows_call(const uint8_t code[ARCH_CALL_SIZE], uintptr_t return_address,
                       uintptr_t *target)
{
    return arm_flow(word_at(code), return_address - SIZE, target) == FLOW_CALL &&
           return_address % SIZE == 0;
}

bool arch_frameless_rule(const uint8_t code[ARCH_PEEK_SIZE], struct arch_rule *ret)
{
    uint32_t first = first_after_hint(code);
    bool pushes_record = (first & 0xffe07fff) == 0xa9a07bfd;
    *ret = arch_entry_rule();
    return pushes_record || begins_stub(first) || flow_of(first) == FLOW_RETURN;
}

bool arch_stub_rule(const uint8_t code[2 * ARCH_STUB_SIZE], struct arch_rule *ret)
{
    // The earliest start counts, since only that can be a header's.
    for (size_t start = 0; start <= ARCH_STUB_SIZE; start += SIZE) {
        struct bytes rest = {code + start, 2 * (size_t)ARCH_STUB_SIZE - start};
        struct arm_stub stub;
        if (!arm_parse_stub(rest, 0, &stub) || start + stub.size <= ARCH_STUB_SIZE)
            continue;
        *ret = arch_entry_rule();
        for (; start < ARCH_STUB_SIZE; start += SIZE)
            ret->offset += word_at(code + start) == ARM_PUSH_IP0_LR ? RECORD_SIZE : 0;
        return true;
    }
    return false;
}

bool arch_is_stub(const uint8_t code[ARCH_PEEK_SIZE])
{
    uint32_t first = first_after_hint(code);
    return flow_of(first) == FLOW_JUMP || begins_stub(first);
}

uintptr_t arch_stub_slot(const uint8_t code[ARCH_STUB_SIZE], uintptr_t address)
{
    struct arm_stub stub;
    return arm_parse_stub((struct bytes){code, ARCH_STUB_SIZE}, address, &stub) ? stub.slot : 0;
}

bool arch_find_last_record_setup(const uint8_t *code, size_t size, size_t *ret)
{
    for (*ret = size; *ret >= SIZE;)
        if (arm_sets_frame_pointer(word_at(code + (*ret -= SIZE))))
            return true;
    return false;
}

// 0 unless the instruction moves the stack pointer by a constant.
static int32_t stack_change(uint32_t word)
{
    int32_t change;
    return arm_adds_constant(word, &change) && arm_subject(word) == ARM_SP &&
                   arm_base(word) == ARM_SP
               ? change
               : 0;
}

size_t arch_least_frame_size(const uint8_t code[ARCH_PROLOGUE_SIZE])
{
    int32_t size = -1;
    for (const uint8_t *at = code; at < code + ARCH_PROLOGUE_SIZE; at += SIZE) {
        uint32_t word = word_at(at);
        if (size < 0 && arm_sets_frame_pointer(word))
            arm_adds_constant(word, &size);
        else if (size >= 0 && flow_of(word) != FLOW_NEXT)
            break;
        else if (size >= 0)
            size -= stack_change(word);
    }
    return size > 0 ? (size_t)size : 0;
}

bool arch_may_grow_frame(const uint8_t *code, size_t size)
{
    struct effects effects;
    for (size_t at = 0; at + SIZE <= size; at += SIZE) {
        if (!arch_effects((struct bytes){code + at, SIZE}, 0, &effects))
            continue;
        const struct effect *first = effects.items;
        bool takes_other_register = effects.count && first->kind == EFFECT_SET &&
                                    first->subject == ARM_SP && first->base < ARM_FP;
        if (takes_other_register || effects.overwritten >> ARM_SP & 1)
            return true;
    }
    return false;
}

bool arch_is_signal_return(const uint8_t code[ARCH_STUB_SIZE])
{
    return arm_is_signal_return((struct bytes){code, ARCH_STUB_SIZE});
}
