// A program to be built for another libc. Exits with 7, or with 1 if its arguments are damaged.
#include <string.h>

int main(int argc, char **argv)
{
    return argc == 2 && strcmp(argv[1], "argument") == 0 ? 7 : 1;
}
