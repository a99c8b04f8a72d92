// Forks in a loop while two other threads compute. Every child must be able to
// allocate and call exit(), and must report its own status.
#include "burn.h"
#include "host.h"

enum {
    FORKS = 300
};

static void *work(void *arg)
{
    burn(300 * MS);
    return NULL;
}

int main(void)
{
    pthread_t first = start_thread(work, NULL);
    pthread_t second = start_thread(work, NULL);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();
        MUST(child >= 0);
        if (child == 0) {
            void *volatile block = malloc(5000);
            exit(block ? 10 + i % 100 : 1);
        }
        expect_exit(child, 10 + i % 100);
    }
    join_thread(first);
    join_thread(second);
    printf("%d children reaped\n", FORKS);
}
