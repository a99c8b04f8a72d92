// Runs shell commands with system() and popen() between bursts of work.
// Their statuses and output must be exactly what the commands produce.
#include "burn.h"
#include "host.h"

enum {
    ROUNDS = 15
};

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        check_status(system("exit 3"), 3);
        FILE *pipeline = popen("echo hello | tr a-z A-Z", "r");
        MUST(pipeline != NULL);
        burn(22 * MS);
        char output[64] = "";
        MUST(fread(output, 1, sizeof output - 1, pipeline) > 0);
        CHECK(!strcmp(output, "HELLO\n"), "got '%s'", output);
        check_status(pclose(pipeline), 0);
    }
    printf("%d commands ran\n", 2 * ROUNDS);
}
