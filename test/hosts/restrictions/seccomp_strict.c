// Computes in seccomp's strict mode, which allows only read, write, exit and sigreturn.
#include "burn.h"
#include "kernel.h"

int main(void)
{
    void *volatile kept = malloc(60000);
    burn(130 * MS);
    // A container's filter rules this mode out.
    bool is_strict = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0;
    spin_without_calls();
    free(kept);
    write_text(1, is_strict ? "computed in strict mode\n" : "strict mode is refused here\n");
    syscall(SYS_exit, 3);
}
