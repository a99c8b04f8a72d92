// Declares Check tests that register themselves, so that a test file needs no main() or suite:
//
//     #include "unit.h"
//     TEST(empty_ring_yields_nothing) { ck_assert(...); }
//     TEST_LOOP(accepts_each_spelling, 3) { ck_assert(parse(spellings[_i])); }
//
// Each test runs in a process of its own, in an empty directory that is removed afterwards.
#ifndef TEST_UNIT_H
#define TEST_UNIT_H

#include <check.h>

// Runs the body `count` times, with `_i` counting from 0.
#define TEST_LOOP(name, count)                                       \
    static void name(int _i);                                        \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        unit_register(&test, (int)(count));                          \
    }                                                                \
    static void name(int _i __attribute__((unused)))

#define TEST(name) TEST_LOOP(name, 1)

void unit_register(const TTest *test, int count);

#endif
