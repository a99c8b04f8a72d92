// Adds up the prices of 150 articles. It asks a database for one price at a time, and so spends
// nearly all of its time waiting. A second thread stands in for the database.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ARTICLES = 150,
    QUERY_MICROSECONDS = 5000
};

static int connection[2];

static void *run_database(void *unused)
{
    pthread_setname_np(pthread_self(), "database");
    int article;
    while (read(connection[1], &article, sizeof article) == sizeof article) {
        usleep(QUERY_MICROSECONDS);
        int price = 100 + article;
        if (write(connection[1], &price, sizeof price) != sizeof price)
            break;
    }
    return unused;
}

static int fetch_price(int article)
{
    int price;
    if (write(connection[0], &article, sizeof article) != sizeof article)
        exit(1);
    if (read(connection[0], &price, sizeof price) != sizeof price)
        exit(1);
    return price;
}

int main(void)
{
    pthread_t database;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, connection) != 0 ||
        pthread_create(&database, NULL, run_database, NULL) != 0)
        return 1;
    long total = 0;
    for (int article = 0; article < ARTICLES; article++)
        total += fetch_price(article);
    close(connection[0]);
    pthread_join(database, NULL);
    printf("The total is %ld\n", total);
    return 0;
}
