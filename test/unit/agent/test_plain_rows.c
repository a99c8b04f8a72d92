// The agent's own reader of unwind tables, against libunwind.
#include "os/clock.h"
#include "os/syscall.h"
#include "unit.h"
#include "unwind/cfi.h"
#include "unwind/modules.h"
#include "unwind/plain_rows.h"
#include "unwinder.h"

#include <stdlib.h>

// The code of this program and of libc, where few rows are not plain.
TEST_LOOP(plain_rows_agree_with_libunwind, 2)
{
    unwinder_set_up();
    struct module *module =
        modules_get(modules_find(_i ? (uintptr_t)on_exit : (uintptr_t)unwinder_set_up));
    struct range code = module->layout.code;
    size_t plain = 0, read = 0;
    for (uintptr_t address = code.start; address < code.end;
         address += (_i ? 5UL : 1UL) * ARCH_INSTRUCTION_ALIGNMENT) {
        rule_t expected = cfi_derive_rule(module, address, true), rule;
        plain += rule_kind(expected) == RULE_STEP;
        if (!plain_rows_find(module, address, &rule))
            continue;
        read++;
        if (rule != expected)
            ck_abort_msg("at %#lx: %#lx, not %#lx", address - module->layout.bias, rule, expected);
    }
    ck_assert_uint_gt(read, plain / 10 * 9);
}

// A copy of this program's table between inaccessible pages, with some bytes changed.
TEST_LOOP(damaged_rows_are_read_within_bounds, 8)
{
    unwinder_set_up();
    struct module module = *modules_get(modules_find((uintptr_t)unwinder_set_up));
    uintptr_t header = module.layout.eh_frame_header, start = page_floor(header);
    size_t size = header + module_readable_size(&module, header) - start;
    uint8_t *copy = (uint8_t *)sys_map(size + 2 * page_size) + page_size;
    ck_assert_int_eq(mprotect(copy - page_size, page_size, PROT_NONE), 0);
    ck_assert_int_eq(mprotect(copy + size, page_size, PROT_NONE), 0);
    ck_assert(peek(start, copy, size));
    uintptr_t shift = (uintptr_t)copy - start;
    module.layout.eh_frame_header += shift;
    module.layout.whole = (struct range){(uintptr_t)copy, UINTPTR_MAX};
    memset(module.layout.readable, 0, sizeof module.layout.readable);
    module.layout.readable[0] = (struct range){start + shift, start + shift + size};

    struct range code = module.layout.code;
    uint64_t seed = (uint64_t)_i;
    size_t read = 0;
    for (int round = 0; round < 200000; round++) {
        rule_t rule;
        uintptr_t address = code.start + random_next(&seed) % (code.end - code.start);
        if (round % 100 == 99)
            copy[random_next(&seed) % size] = (uint8_t)random_next(&seed);
        if (plain_rows_find(&module, address + shift, &rule) && rule_kind(rule) == RULE_STEP)
            read++;
    }
    ck_assert_uint_gt(read, 0);
}
