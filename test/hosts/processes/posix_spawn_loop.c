// Starts children with posix_spawn and file actions while a thread computes.
// Each child must deliver exactly its own output and status.
#include "burn.h"
#include "host.h"

enum {
    SPAWNS = 20
};

static void *work(void *arg)
{
    burn(350 * MS);
    return NULL;
}

static void spawn_and_read(void)
{
    char *argv[] = {sibling_path("support/child"), "5", "4", NULL};
    int ends[2];
    pid_t child;
    posix_spawn_file_actions_t actions;
    MUST(pipe2(ends, O_CLOEXEC) == 0);
    MUST(posix_spawn_file_actions_init(&actions) == 0);
    MUST(posix_spawn_file_actions_adddup2(&actions, ends[1], 1) == 0);
    MUST(posix_spawn(&child, argv[0], &actions, NULL, argv, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    expect_exit(child, 4);

    char output[64] = "";
    MUST(read(ends[0], output, sizeof output - 1) > 0);
    CHECK(!strcmp(output, "child 4, environment set\n"), "got '%s'", output);
    CHECK(read(ends[0], output, 1) == 0, "no end of file after the child exited");
    close(ends[0]);
}

int main(void)
{
    unblock_all_signals();
    MUST(setenv("HOST_SPAWNED", "1", 1) == 0);
    pthread_t worker = start_thread(work, NULL);
    for (int i = 0; i < SPAWNS; i++)
        spawn_and_read();
    join_thread(worker);
    printf("%d children spawned\n", SPAWNS);
}
