// The x86-64 instructions that the unwinder recognizes.
#include "arch/rule.h"
#include "unit.h"

#include <string.h>

#define CODE(bytes) bytes, sizeof(bytes) - 1

static const struct {
    const char *bytes;
    size_t size;
    bool is_call;
} endings[] = {
    {CODE("\xff\xd0"), true},                     // call *%rax
    {CODE("\x41\xff\xd7"), true},                 // call *%r15
    {CODE("\xff\x10"), true},                     // call *(%rax)
    {CODE("\xff\x50\x08"), true},                 // call *8(%rax)
    {CODE("\xff\x14\xd8"), true},                 // call *(%rax,%rbx,8)
    {CODE("\xff\x54\x24\x10"), true},             // call *16(%rsp)
    {CODE("\xff\x15\x10\x20\x30\x00"), true},     // call *x(%rip)
    {CODE("\xff\x90\x10\x20\x30\x00"), true},     // call *x(%rax)
    {CODE("\xff\x14\xc5\x10\x20\x30\x00"), true}, // call *x(,%rax,8)
    {CODE("\xff\xe0"), false},                    // jmp *%rax
    {CODE("\xe9\x10\x20\x30\x00"), false},        // jmp
    {CODE("\xff\xd0\x90"), false},                // a call, but not the last instruction
    {CODE("\xc3"), false},
};

TEST_LOOP(knows_every_form_of_indirect_call, sizeof endings / sizeof *endings)
{
    uint8_t code[ARCH_CALL_SIZE] = {0};
    uintptr_t target = 1;
    memcpy(code + sizeof code - endings[_i].size, endings[_i].bytes, endings[_i].size);
    ck_assert(arch_follows_call(code, 0x5000, &target) == endings[_i].is_call);
    ck_assert_uint_eq(target, 0);
}

TEST(direct_call_gives_its_target)
{
    const uint8_t code[ARCH_CALL_SIZE] = {0, 0, 0, 0xe8, 0x00, 0xf0, 0xff, 0xff};
    uintptr_t target;
    ck_assert(arch_follows_call(code, 0x5000, &target));
    ck_assert_uint_eq(target, 0x4000);
}

static uint32_t frameless_size(const char *code)
{
    struct arch_rule rule;
    return arch_frameless_rule((const uint8_t *)code, &rule) ? rule.offset : 0;
}

TEST(frame_pointer_is_pushed_but_not_yet_set_in_mid_prologue)
{
    ck_assert_uint_eq(frameless_size("\x55\x48\x89\xe5\x90\x90\x90"), 8);
    ck_assert_uint_eq(frameless_size("\x48\x89\xe5\x90\x90\x90\x90"), 16);
    ck_assert_uint_eq(frameless_size("\x90\x90\x90\x90\x90\x90\x90"), 0);
}
