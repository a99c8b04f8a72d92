// The commands pause and resume. They set the control word in the dump's header, which the run's
// processes read as they go, so whoever may write the dump may control the run.
#include "base/file.h"
#include "cli/options.h"
#include "dump/clock.h"
#include "dump/set.h"

#include <fcntl.h>
#include <unistd.h>

static bool write_control(const struct dump_file *file, uint64_t word, struct error *err)
{
    struct stat status;
    int fd = file_open_regular(file->path, O_WRONLY, &status, err);
    if (fd < 0)
        return false;
    uint8_t bytes[sizeof word];
    writer_fixed(&(struct writer){.data = bytes, .size = sizeof bytes}, word, sizeof word);
    bool done = (status.st_dev == file->device && status.st_ino == file->inode) ||
                error_set(err, "%s has just been replaced", file->path);
    if (done && pwrite(fd, bytes, sizeof bytes, DUMP_CONTROL_OFFSET) != sizeof bytes)
        done = error_set_errno(err, "cannot write %s", file->path);
    close(fd);
    return done;
}

static bool check_run(struct dump_set *set, struct error *err)
{
    const struct dump_file *first = &set->files.items[0];
    if (first->header_is_lost)
        return error_set(err, "%s: the dump's header is damaged", first->path);
    if (first->header.sequence)
        return error_set(err, "%s is one file of a rotating run; name it without the number",
                         first->path);
    return dump_set_is_running(set) ||
           error_set(err, "%s: the run has ended; no process is writing this dump",
                     set->names.items[0]);
}

static int control_run(struct dump_set *set, bool paused)
{
    struct error err;
    if (!check_run(set, &err))
        return command_fail(&err);
    int status = STATUS_DONE;
    uint64_t word = control_word(dump_clock_now_ns(), paused);
    for (size_t i = 0; i < set->files.count; i++) {
        const struct dump_file *file = &set->files.items[i];
        if (file->header.sequence == 0 && !write_control(file, word, &err))
            status = command_fail(&err);
    }
    return status;
}

static int run_control(const struct command *command, int argc, char **argv)
{
    struct command_line line = {.max_operands = 1};
    if (!options_parse(command, argc, argv, NULL, &line))
        return line.status;
    struct dump_set set;
    struct error err;
    if (!dump_set_open(&set, line.operands, line.operand_count, &err))
        return command_fail(&err);
    int status = control_run(&set, strcmp(command->name, "pause") == 0);
    dump_set_close(&set);
    return status;
}

#define DESCRIPTION                                                                   \
    "Applies to every process of the run that is writing FILE. It sends no signal,\n" \
    "and needs only the right to write FILE."

const struct command pause_command = {
    .name = "pause",
    .operands = "[FILE]",
    .summary = "Stop sampling in a running program",
    .description = DESCRIPTION,
    .run = run_control,
};

const struct command resume_command = {
    .name = "resume",
    .operands = "[FILE]",
    .summary = "Start sampling again in a running program",
    .description = DESCRIPTION,
    .run = run_control,
};
