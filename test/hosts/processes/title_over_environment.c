// Sets its title as util-linux and Avahi do: it copies the environment, and clears everything from
// its first argument to the end of its last variable.
#include "burn.h"
#include "host.h"

int main(int argc, char **argv)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char *end = strchr(environ[count - 1], '\0');
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = strdup(environ[i]);
    environ = copy;
    memset(argv[0], 0, end - argv[0]);
    strcpy(argv[0], "worker");
    burn(250 * MS);
    puts(argv[0]);
}
