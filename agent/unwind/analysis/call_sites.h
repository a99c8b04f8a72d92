// Tests whether a word from the stack can be the return address of a given function. Signal-safe.
// Answers are cached, and then cost no system call.
//
// Ordering: an answer is one word that holds its question, so it is relaxed.
#ifndef UNWIND_ANALYSIS_CALL_SITES_H
#define UNWIND_ANALYSIS_CALL_SITES_H

#include <stdbool.h>
#include <stdint.h>

// Whether the instruction before `address` is a call.
bool call_site_exists(uintptr_t address);
// Whether that call can have led to `landmark`: it is indirect, or its target gets there or to an
// indirect jump without another call. A handler's or a coroutine's return address passes too.
bool call_site_leads_to(uintptr_t address, uintptr_t landmark);

#endif
