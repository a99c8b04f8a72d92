// Runs the script in argv[2] twice, each time in a fresh interpreter. argv[1] is the library to
// load for that and unload again, or "-" if the program is linked to it.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static __attribute__((noinline)) int run_script(void *library, const char *path)
{
    void (*initialize)(void) = (void (*)(void))dlsym(library, "Py_Initialize");
    int (*run)(FILE *, const char *, int, void *) =
        (int (*)(FILE *, const char *, int, void *))dlsym(library, "PyRun_SimpleFileExFlags");
    int (*finalize)(void) = (int (*)(void))dlsym(library, "Py_FinalizeEx");
    FILE *script = fopen(path, "r");
    if (!initialize || !run || !finalize || !script)
        return 1;
    initialize();
    int status = run(script, path, 1, NULL);
    return finalize() || status;
}

int main(int argc, char **argv)
{
    int status = argc != 3;
    for (int round = 0; round < 2 && !status; round++) {
        void *library = dlopen(strcmp(argv[1], "-") == 0 ? NULL : argv[1], RTLD_NOW | RTLD_GLOBAL);
        status = !library || run_script(library, argv[2]) || dlclose(library);
    }
    return status;
}
