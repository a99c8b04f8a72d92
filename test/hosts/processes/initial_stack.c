// Relies on how the kernel lays out the first stack: it finds the auxiliary vector behind its
// environment, takes the last variable for the end of the room for a title, and starts a child with
// the environment behind argv, as Go does.
#include "burn.h"
#include "host.h"
#include <elf.h>
#include <sys/auxv.h>

static char **end_of(char **list)
{
    while (*list)
        list++;
    return list;
}

static void check_vector_behind(char **environment)
{
    static const unsigned long types[] = {AT_SYSINFO_EHDR, AT_PAGESZ, AT_PHDR, AT_RANDOM};
    for (int i = 0; i < COUNT(types); i++) {
        const Elf64_auxv_t *entry = (const Elf64_auxv_t *)(end_of(environment) + 1);
        while (entry->a_type != AT_NULL && entry->a_type != types[i])
            entry++;
        CHECK(entry->a_type == types[i] && entry->a_un.a_val == getauxval(types[i]),
              "entry %lu of the auxiliary vector is missing", types[i]);
    }
}

int main(int argc, char **argv, char **envp)
{
    if (argc > 1) {
        burn(250 * MS);
        return 0;
    }
    char **behind_argv = argv + argc + 1, *arguments[] = {self_path(), "child", NULL};
    check_vector_behind(envp);
    check_vector_behind(behind_argv);

    const char *last = end_of(envp)[-1];
    CHECK(last + strlen(last) + 1 == (const char *)getauxval(AT_EXECFN),
          "the last variable does not end the kernel's strings");

    pid_t child;
    MUST(posix_spawn(&child, arguments[0], NULL, NULL, arguments, behind_argv) == 0);
    expect_exit(child, 0);
    puts("the first stack is as the kernel left it");
}
