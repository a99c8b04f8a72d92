// Starts a program of another libc in every way. It must run as if nothing were preloaded.
#include "burn.h"
#include "launchers.h"

int main(void)
{
    struct target *target = target_of(sibling_path("support/musl_child"));
    for (int i = 0; i < COUNT(exec_ways); i++) {
        target->way = exec_ways[i];
        for (int j = 0; j < COUNT(fork_ways); j++)
            expect_exit(fork_target(fork_ways[j], target), 7);
    }
    for (int i = 0; i < COUNT(spawn_ways); i++) {
        target->way = spawn_ways[i];
        expect_exit(spawn_target(target), 7);
    }
    target->way = "system";
    check_status(run_in_shell(target), 7);
    target->way = "popen";
    check_status(run_in_shell(target), 7);
    free(target);
    burn(200 * MS);
    puts("all ran");
}
