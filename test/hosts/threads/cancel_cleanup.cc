// Cancels busy threads one after another. Each must run its cleanup handler and
// its destructor once, in order, and join as PTHREAD_CANCELED.
#include "burn.h"
#include "host.h"
#include <semaphore.h>
#include <string>

namespace
{
constexpr int Threads = 100;
sem_t Ready;
std::string Events;

struct Guard {
    ~Guard()
    {
        Events += "destructor;";
    }
};

void cleanup(void *)
{
    Events += "handler;";
}

void *work(void *)
{
    Guard G;
    pthread_cleanup_push(cleanup, nullptr);
    burn(3 * MS);
    sem_post(&Ready);
    for (;;) {
        burn(MS / 2);
        pthread_testcancel();
    }
    pthread_cleanup_pop(0);
}
} // namespace

int main()
{
    MUST(sem_init(&Ready, 0, 0) == 0);
    for (int I = 0; I < Threads; ++I) {
        Events.clear();
        pthread_t Thread = start_thread(work, nullptr);
        MUST(TEMP_FAILURE_RETRY(sem_wait(&Ready)) == 0);
        MUST(pthread_cancel(Thread) == 0);
        CHECK(join_thread(Thread) == PTHREAD_CANCELED, "thread not cancelled");
        CHECK(Events == "handler;destructor;", "cleanup was '%s'", Events.c_str());
    }
    printf("%d threads cancelled cleanly\n", Threads);
}
