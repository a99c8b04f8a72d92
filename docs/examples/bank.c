// Three tellers and an auditor share one lock. The auditor keeps it while it waits for a slow
// disk, here a sleep, so the tellers spend most of their time waiting for it.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TELLERS = 3,
    AUDITS = 10
};

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static long balance;
static atomic_bool is_closed;

static void deposit(long amount)
{
    pthread_mutex_lock(&accounts);
    balance += amount;
    pthread_mutex_unlock(&accounts);
}

static void write_audit_log(void)
{
    pthread_mutex_lock(&accounts);
    usleep(50000);
    pthread_mutex_unlock(&accounts);
}

static void *run_teller(void *unused)
{
    while (!is_closed) {
        deposit(10);
        usleep(1000);
    }
    return unused;
}

int main(void)
{
    pthread_t tellers[TELLERS];
    for (int i = 0; i < TELLERS; i++)
        if (pthread_create(&tellers[i], NULL, run_teller, NULL) != 0)
            return 1;
    for (int i = 0; i < AUDITS; i++) {
        write_audit_log();
        usleep(10000);
    }
    is_closed = true;
    for (int i = 0; i < TELLERS; i++)
        pthread_join(tellers[i], NULL);
    printf("The balance is %ld\n", balance);
    return 0;
}
