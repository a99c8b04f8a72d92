#include "record/entry.h"

#include "arch/arch.h"
#include "os/peek.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"

uintptr_t entry_behind_stub(uintptr_t address)
{
    uint8_t code[ARCH_STUB_SIZE];
    unsigned module = modules_find(address);
    if (!module || modules_get(module)->layout.bias || !peek(address, code, sizeof code))
        return address;
    uintptr_t slot = arch_stub_slot(code, address), target;
    if (!slot || !peek(slot, &target, sizeof target) || modules_find(target) == module)
        return address;
    // A function that is nothing but a tail call looks the same, but has bounds of its own.
    struct range bounds = lookup_function(address);
    return bounds.start == address && bounds.end - address <= ARCH_STUB_SIZE ? address : target;
}
