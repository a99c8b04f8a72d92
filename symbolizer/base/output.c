#include "base/output.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char *volatile unfinished_path;

static void remove_unfinished(void)
{
    if (unfinished_path)
        unlink(unfinished_path);
}

static void remove_unfinished_and_die(int signal_number)
{
    remove_unfinished();
    raise(signal_number);
}

static void guard_against_early_end(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU};
    static bool guarded;
    if (guarded)
        return;
    guarded = true;
    atexit(remove_unfinished);
    signal(SIGXFSZ, SIG_IGN); // the write fails instead, and is reported
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            continue;
        action.sa_handler = remove_unfinished_and_die;
        action.sa_flags = (int)SA_RESETHAND;
        sigaction(fatal[i], &action, NULL);
    }
}

static mode_t mode_of_new_files(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool open_temporary(struct output *output, mode_t mode)
{
    guard_against_early_end();
    char *directory = path_directory(output->final_path);
    char *path = mem_printf("%s/.sampler-XXXXXX", directory);
    free(directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        free(path);
        return false;
    }
    unfinished_path = output->temporary_path = path;
    fchmod(fd, mode); // some filesystems have no modes
    output->stream = fdopen(fd, "w");
    if (!output->stream)
        out_of_memory();
    return true;
}

static bool open_stream(struct output *output, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        output->final_path = mem_strdup(path);
        return errno == ENOENT && *path && open_temporary(output, mode_of_new_files());
    }
    if (!S_ISREG(status.st_mode))
        return (output->stream = fopen(path, "we")) != NULL;
    output->final_path = realpath(path, NULL);
    return output->final_path && access(path, W_OK) == 0 &&
           open_temporary(output, status.st_mode & 0777);
}

bool output_open(struct output *output, const char *path, struct error *err)
{
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        *output = (struct output){.stream = stdout, .name = "standard output"};
        return true;
    }
    *output = (struct output){.name = path};
    if (open_stream(output, path))
        return true;
    error_set_errno(err, "cannot write %s", path);
    output_discard(output);
    return false;
}

static bool finish(struct output *output)
{
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return false;
    if (output->stream == stdout)
        return true;
    FILE *stream = output->stream;
    output->stream = NULL;
    if (fclose(stream) != 0)
        return false;
    if (output->temporary_path && rename(output->temporary_path, output->final_path) != 0)
        return false;
    unfinished_path = NULL;
    return true;
}

bool output_commit(struct output *output, struct error *err)
{
    bool done = finish(output) || error_set_errno(err, "cannot write %s", output->name);
    output_discard(output);
    return done;
}

void output_discard(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    remove_unfinished();
    unfinished_path = NULL;
    free(output->temporary_path);
    free(output->final_path);
    *output = (struct output){0};
}
