// A library with each common kind of relocation. check() returns 0 if all were done right.
#include <stddef.h>
#include <string.h>

#define TEN(x) x, x, x, x, x, x, x, x, x, x

int numbers[4] = {1, 2, 3, 4};
int *third = &numbers[2];
size_t (*measure)(const char *) = strlen;
const char *volatile word = "word";
static int hidden = 5;
static int *volatile many[200] = {TEN(TEN(&hidden)), NULL, NULL, &hidden};
static volatile char zeros[10000];
_Thread_local int never_used;

int *thread_local_address(void)
{
    return &never_used;
}

__attribute__((noinline)) int twice(int number)
{
    return 2 * number;
}

#ifdef CONSTRUCTOR
__attribute__((constructor)) static void construct(void)
{
    hidden++;
}
#endif

#ifdef INDIRECT
static void *resolve(void)
{
    return twice;
}
INDIRECT int chosen(int) __attribute__((ifunc("resolve")));

int call_chosen(void)
{
    return chosen(1);
}
#endif

#ifdef IMPORTED_VARIABLE
extern char **environ;
char ***variable = &environ;
#endif

int check(void)
{
    int wrong = *third != 3 || measure(word) != 4 || strlen(word) != 4 || twice(numbers[1]) != 4;
    for (int i = 0; i < 200; i++)
        wrong |= many[i] != (i < 100 || i == 102 ? &hidden : NULL);
    for (size_t i = 0; i < sizeof zeros; i++)
        wrong |= zeros[i];
    return wrong;
}
