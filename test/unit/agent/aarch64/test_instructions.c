// The 64-bit ARM instructions that the unwinder recognizes, as the assembler encodes them.
#include "arch/effects.h"
#include "arch/rule.h"
#include "unit.h"

#define BIT(number) (1ULL << (number))
#define CODE(text)                                                                          \
    ({                                                                                      \
        const uint8_t *start_;                                                              \
        __asm__(".pushsection .rodata; .arch armv8.5-a+sve; .p2align 2; .zero 24\n9: " text \
                "\n.zero 32; .popsection; adrp %0, 9b; add %0, %0, :lo12:9b"                \
                : "=r"(start_));                                                            \
        start_;                                                                             \
    })

enum {
    ADDRESS = 0x5000,
    FP = ARCH_REGISTER_FP,
    LR = ARCH_REGISTER_RETURN,
    SP = ARCH_REGISTER_SP,
};

static struct effects effects_of(const uint8_t *code)
{
    struct effects effects;
    ck_assert(arch_effects((struct bytes){code, 8}, ADDRESS, &effects));
    return effects;
}

static uint64_t written_by(const uint8_t *code)
{
    struct effects effects = effects_of(code);
    for (unsigned i = 0; i < effects.count; i++)
        effects.overwritten |=
            effects.items[i].kind == EFFECT_STORE ? 0 : BIT(effects.items[i].subject);
    return effects.overwritten;
}

static void expect(struct effect found, enum effect_kind kind, int subject, int base, int offset)
{
    ck_assert_msg(found.kind == kind && found.subject == subject && found.base == base &&
                      found.offset == offset,
                  "%d of %d at %d%+d", found.kind, found.subject, found.base, found.offset);
}

TEST(knows_every_form_of_call)
{
    const uint8_t *calls[] = {CODE("blr x3"), CODE("blraa x3, x4"), CODE("blrabz x30")};
    const uint8_t *others[] = {CODE("br x3"), CODE("b .+8"), CODE("ret"), CODE("svc #0")};
    uintptr_t target;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        ck_assert(arch_follows_call(calls[i], ADDRESS, &target) && target == 0);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        ck_assert(!arch_follows_call(others[i], ADDRESS, &target));
    ck_assert(arch_follows_call(CODE("bl .-0x100"), ADDRESS + 4, &target));
    ck_assert_uint_eq(target, ADDRESS - 0x100);
    ck_assert(!arch_follows_call(CODE("bl .-0x100"), ADDRESS + 2, &target));
}

TEST(knows_which_registers_an_instruction_writes)
{
    const struct {
        const uint8_t *code;
        uint64_t written;
    } cases[] = {
        {CODE("cmp x29, #4"), 0},
        {CODE("tst x1, #4"), 0},
        {CODE("ccmp x1, x2, #13, eq"), 0},
        {CODE("paciasp"), 0},
        {CODE("autia x30, sp"), 0},
        {CODE("prfm pstl1keep, [x1]"), 0},
        {CODE("ldr q29, [sp, #16]"), 0},
        {CODE("scvtf d29, x1"), 0},
        {CODE("stlr x29, [x1]"), 0},
        {CODE("and sp, x9, #-64"), BIT(SP)},
        {CODE("sub sp, sp, x1"), BIT(SP)},
        {CODE("addvl sp, sp, #-2"), BIT(SP)},
        {CODE("add w29, w1, #1"), BIT(FP)},
        {CODE("csel x30, x1, x2, eq"), BIT(LR)},
        {CODE("bl .+8"), BIT(LR)},
        {CODE("fmov x29, d1"), BIT(FP)},
        {CODE("fcvtzs w29, s1, #3"), BIT(FP)},
        {CODE("umov w19, v1.b[3]"), BIT(19)},
        {CODE("cntb x19"), BIT(19)},
        {CODE("mrs x29, tpidr_el0"), BIT(FP)},
        {CODE("ldrsw x29, [x1, #4]!"), BIT(FP) | BIT(1)},
        {CODE("ldr x29, [x1, x2]"), BIT(FP)},
        {CODE("ldp w29, w30, [x1]"), BIT(FP) | BIT(LR)},
        {CODE("ldaxp x29, x30, [x1]"), BIT(FP) | BIT(LR)},
        {CODE("stxr w29, x2, [x1]"), BIT(FP)},
        {CODE("casal x29, x2, [x1]"), BIT(FP)},
        {CODE("ldadd x2, x29, [x1]"), BIT(FP)},
        {CODE("ld1 {v0.16b}, [x29], x3"), BIT(FP)},
        {CODE("svc #0"), BIT(0)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        ck_assert_msg(written_by(cases[i].code) == cases[i].written, "case %zu", i);
}

TEST(follows_the_stack_pointer_and_what_is_saved)
{
    struct effects push = effects_of(CODE("stp x29, x30, [sp, #-48]!"));
    expect(push.items[0], EFFECT_STORE, FP, SP, -48);
    expect(push.items[1], EFFECT_STORE, LR, SP, -40);
    expect(push.items[2], EFFECT_SET, SP, SP, -48);
    struct effects pop = effects_of(CODE("ldr x30, [sp], #16"));
    expect(pop.items[0], EFFECT_LOAD, LR, SP, 0);
    expect(pop.items[1], EFFECT_SET, SP, SP, 16);
    expect(effects_of(CODE("ldp x1, x2, [x1]")).items[1], EFFECT_LOAD, 1, 1, 0);
    expect(effects_of(CODE("stp q8, q9, [sp, #-64]!")).items[0], EFFECT_SET, SP, SP, -64);
    expect(effects_of(CODE("ld1 {v8.2d-v11.2d}, [sp], #64")).items[0], EFFECT_SET, SP, SP, 64);
    expect(effects_of(CODE("sub sp, sp, #2, lsl #12")).items[0], EFFECT_SET, SP, SP, -8192);
    ck_assert_int_eq(effects_of(CODE("mov x12, #5040")).constant, 5040);
    ck_assert_int_eq(effects_of(CODE("sub sp, sp, x12")).stack_direction, -1);
    ck_assert_int_eq(effects_of(CODE("add sp, sp, x12")).stack_operand, 12);
    expect(effects_of(CODE("retaa")).items[0], EFFECT_SET, ARCH_REGISTER_PC, LR, 0);
}

// -1 if it is in no stub.
static long pushed_at(const uint8_t *code, size_t index)
{
    struct arch_rule rule;
    return arch_stub_rule(code + 4 * index - ARCH_STUB_SIZE, &rule) ? (long)rule.offset : -1;
}

TEST(only_the_header_of_a_plt_pushes)
{
    const uint8_t *plt = CODE("bti c; stp x16, x30, [sp, #-16]!; adr x16, .; ldr x17, [x16, #8]\n"
                              "add x16, x16, #8; br x17; nop; nop\n"
                              "adr x16, .; ldr x17, [x16, #16]; add x16, x16, #16; br x17");
    const long expected[] = {0, 0, 16, 16, 16, 16, -1, -1, 0, 0, 0, 0, -1};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        ck_assert_int_eq(pushed_at(plt, i), expected[i]);
    ck_assert_uint_eq(arch_stub_slot(plt + 32, ADDRESS), ADDRESS + 16);
    ck_assert_int_eq(pushed_at(CODE("ldr x16, .+16; adr x17, .; add x16, x16, x17; br x16"), 3), 0);
    ck_assert_int_eq(pushed_at(CODE("adr x16, .; add x16, x16, w1, sxtb #2; br x16"), 2), -1);
}

TEST(rules_keep_their_slots_through_packing)
{
    const struct frame_row rows[] = {
        {false, 0, 0, 0},  {false, 5040, 630, 629}, {true, 16, 2, 1},
        {false, 32, 0, 4}, {false, 16, 2, 0},       {false, 1 << 22, 1, 2},
    };
    struct arch_rule rule;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        ck_assert(arch_rule_of_row(rows[i], &rule));
        rule = arch_rule_unpack(arch_rule_pack(rule));
        ck_assert(rule.from_fp == rows[i].from_fp && rule.offset == rows[i].offset);
        ck_assert_uint_eq(rule.saves.fp_distance, 8 * rows[i].fp_slot);
        ck_assert_uint_eq(rule.saves.return_distance, 8 * rows[i].return_slot);
    }
    ck_assert(!arch_rule_of_row((struct frame_row){false, 256, 20, 1}, &rule));
    ck_assert(!arch_rule_of_row((struct frame_row){false, 1 << 23, 2, 1}, &rule));
}
