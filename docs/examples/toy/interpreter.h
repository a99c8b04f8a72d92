// A postfix language. Words are set apart by spaces, and work on a stack:
//
//     12         pushes a number           dup drop swap   rearrange the stack
//     nil        pushes the empty list     cons            list item -- list
//     [ ... ]    pushes a block            times           count block --
//     print      number --                 spawn           block --  (runs it on the pool)
//     length     list -- number            + / primes      number number -- number (natives)
//
// A line that starts with # is a comment.
#ifndef INTERPRETER_H
#define INTERPRETER_H

#include <stdio.h>

// Free the result once nothing runs it any more.
struct instruction *compile(FILE *source);
// Runs a `struct instruction *` with a heap of its own.
void run(const void *code);

#endif
