#include "attach/stub_install.h"

#include "attach/procfs.h"
#include "attach/stub.h"

#include <string.h>

bool stub_install(struct tracee *tracee, uint64_t address)
{
    size_t size = (size_t)(stub_return_address - stub_start);
    uint8_t *present = mem_alloc(size, 1);
    bool is_there =
        remote_read(tracee->tid, address, present, size) && memcmp(present, stub_start, size) == 0;
    free(present);
    return is_there || tracee_patch(tracee, address, stub_start, size);
}
