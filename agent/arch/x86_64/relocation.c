#include "arch/relocation.h"

#include <elf.h>

// Where `ld -z mark-plt` says the PLT is. Missing from <elf.h> before glibc 2.39.
enum {
    TAG_PLT = DT_LOPROC,
    TAG_PLT_SIZE = DT_LOPROC + 1,
    TAG_PLT_ENTRY_SIZE = DT_LOPROC + 3,
};

enum relocation_kind arch_relocation_kind(uint64_t type)
{
    switch (type) {
    case R_X86_64_NONE:
        return RELOCATION_NOTHING;
    case R_X86_64_RELATIVE:
        return RELOCATION_BASE_PLUS_ADDEND;
    // The addend is no part of these two, and `ld -z mark-plt` uses it for the PLT entry's address.
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
        return RELOCATION_SYMBOL;
    case R_X86_64_64:
        return RELOCATION_SYMBOL_PLUS_ADDEND;
    case R_X86_64_DTPMOD64:
    case R_X86_64_DTPOFF64:
    case R_X86_64_TPOFF64:
    case R_X86_64_TLSDESC:
        return RELOCATION_THREAD_LOCAL;
    default:
        return RELOCATION_UNKNOWN;
    }
}

bool arch_tag_is_advisory(int64_t tag)
{
    return tag == TAG_PLT || tag == TAG_PLT_SIZE || tag == TAG_PLT_ENTRY_SIZE;
}
