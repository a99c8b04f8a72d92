// Writes its LD_PRELOAD, if it has one, to the file that REPORT names. Exits with 7.
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    const char *list = getenv("LD_PRELOAD"), *path = getenv("REPORT");
    FILE *report = list && path ? fopen(path, "w") : NULL;
    if (report) {
        fputs(list, report);
        fclose(report);
    }
    return 7;
}
