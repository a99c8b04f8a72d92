// How well what a user typed names a function.
#ifndef PROFILE_NAME_MATCH_H
#define PROFILE_NAME_MATCH_H

#include "profile/profile.h"

// Better matches are greater.
enum name_match {
    MATCH_NONE,
    MATCH_CUT,       // as a table prints a long name, with ".."
    MATCH_ALIAS,     // memcpy for __memcpy_avx_unaligned, std::string for std::basic_string
    MATCH_DESCRIBED, // a label that it could have in another profile
    MATCH_UNQUALIFIED,
    MATCH_NAME, // short, full or linkage
    MATCH_LABEL,
};

enum name_match name_match_of(const struct profile_function *function, const char *typed);

#endif
