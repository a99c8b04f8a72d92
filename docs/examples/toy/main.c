// Usage: toy SCRIPT...
//
// Runs the scripts side by side. Shows tags, and pausing.
#include "failure.h"
#include "interpreter.h"
#include "pool.h"

#include <sampler.h>

static struct instruction *start_script(const char *path)
{
    FILE *source = fopen(path, "r");
    if (!source)
        fail("cannot open %s", path);
    // The pool passes the tag on to all the work that comes of this script.
    sampler_set_tag(path);
    struct instruction *code = compile(source);
    fclose(source);
    pool_submit(run, code);
    sampler_set_tag(NULL);
    return code;
}

int main(int argc, char **argv)
{
    // Setting up is not what we want to see.
    sampler_pause();
    report_crashes();
    pool_start();
    void **scripts = allocate((size_t)argc * sizeof *scripts);
    sampler_resume();

    for (int i = 1; i < argc; i++)
        scripts[i] = start_script(argv[i]);
    pool_finish();
    for (int i = 1; i < argc; i++)
        free(scripts[i]);
    free(scripts);
    return 0;
}
