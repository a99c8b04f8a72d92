// Two threads take the same two locks in opposite orders, so the program never ends.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t orders = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t stock = PTHREAD_MUTEX_INITIALIZER;
// Makes the unlucky timing certain.
static pthread_barrier_t both_have_one;

static void *sell(void *unused)
{
    pthread_setname_np(pthread_self(), "seller");
    pthread_mutex_lock(&orders);
    pthread_barrier_wait(&both_have_one);
    pthread_mutex_lock(&stock);
    pthread_mutex_unlock(&stock);
    pthread_mutex_unlock(&orders);
    return unused;
}

static void *restock(void *unused)
{
    pthread_setname_np(pthread_self(), "buyer");
    pthread_mutex_lock(&stock);
    pthread_barrier_wait(&both_have_one);
    pthread_mutex_lock(&orders);
    pthread_mutex_unlock(&orders);
    pthread_mutex_unlock(&stock);
    return unused;
}

int main(void)
{
    pthread_t seller, buyer;
    pthread_barrier_init(&both_have_one, NULL, 3);
    if (pthread_create(&seller, NULL, sell, NULL) != 0 ||
        pthread_create(&buyer, NULL, restock, NULL) != 0)
        return 1;
    pthread_barrier_wait(&both_have_one);
    fputs("The shop is open\n", stderr);
    pthread_join(seller, NULL);
    pthread_join(buyer, NULL);
    return 0;
}
