#include "arch/relocation.h"

#include <elf.h>

enum relocation_kind arch_relocation_kind(uint64_t type)
{
    switch (type) {
    case R_AARCH64_NONE:
        return RELOCATION_NOTHING;
    case R_AARCH64_RELATIVE:
        return RELOCATION_BASE_PLUS_ADDEND;
    case R_AARCH64_ABS64:
    case R_AARCH64_GLOB_DAT:
    case R_AARCH64_JUMP_SLOT:
        return RELOCATION_SYMBOL_PLUS_ADDEND;
    case R_AARCH64_TLS_DTPMOD ... R_AARCH64_TLSDESC:
        return RELOCATION_THREAD_LOCAL;
    default:
        return RELOCATION_UNKNOWN;
    }
}

// Both only matter to lazy binding.
bool arch_tag_is_advisory(int64_t tag)
{
    return tag == DT_AARCH64_BTI_PLT || tag == DT_AARCH64_VARIANT_PCS;
}
