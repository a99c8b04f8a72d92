#include "symbols/identity.h"

#include "base/clock.h"

#include <errno.h>

static bool has_recorded_time(const struct binary_identity *identity, const struct elf_file *file)
{
    return identity->file_mtime_ns == timespec_ns(file->info.st_mtim);
}

static bool has_recorded_size(const struct binary_identity *identity, const struct elf_file *file)
{
    return identity->file_size == (uint64_t)file->info.st_size;
}

// The agent is loaded only beside code with a dynamic segment. A packer's stub has none, and no
// sections either, which sets it apart from a static program.
static bool is_packer_stub(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_DYNAMIC)
            return false;
    return !elf_nextscn(file->elf, NULL);
}

// The file may have a build id that the agent could not read in memory.
static bool is_profiled_file(const struct binary_identity *identity, const struct elf_file *file)
{
    if (identity->build_id.size)
        return bytes_equal(identity->build_id, file->build_id);
    return has_recorded_size(identity, file) && has_recorded_time(identity, file) &&
           !is_packer_stub(file);
}

static const char *copy_remedy(const struct binary_identity *identity)
{
    if (identity->build_id.size)
        return "point --debug-dir or --sysroot at a copy";
    if (identity->file_size)
        return "point --debug-dir or --sysroot at a copy that kept its modification time";
    return "link it with -Wl,--build-id, and profile again";
}

static void explain_mismatch(const struct binary_identity *identity, const struct elf_file *file,
                             struct absence *absence)
{
    struct error *cause = &absence->cause;
    bool has_id = identity->build_id.size;
    bool is_untouched = has_recorded_size(identity, file) && has_recorded_time(identity, file);
    absence->status = MODULE_STATUS_STALE;
    absence->remedy = "profile again, or point --debug-dir or --sysroot at the profiled build";
    if (is_packer_stub(file)) {
        error_set(cause, "%s is compressed by a packer such as UPX", file->path);
        absence->remedy = has_id ? "point --debug-dir at an unpacked copy of the same name"
                                 : "profile the unpacked program";
    } else if (has_id && is_untouched) {
        error_set(cause,
                  "%s is not the code that ran (its build id differs), though it has the size and "
                  "time that the run saw",
                  file->path);
        absence->remedy = "point --debug-dir or --sysroot at the build that was loaded";
    } else if (!has_id && !identity->file_size) {
        error_set(cause,
                  "%s may be another build than the profiled one, which had no build id and was "
                  "deleted or out of sight during the run",
                  file->path);
        absence->remedy = copy_remedy(identity);
    } else if (!has_id && has_recorded_size(identity, file)) {
        error_set(cause,
                  "%s may be another build than the profiled one, which had no build id (its "
                  "modification time differs)",
                  file->path);
        absence->remedy = "profile again, or copy the profiled file with its time, as cp -p does";
    } else {
        error_set(cause, "%s has changed since it was profiled, or is another system's (its %s)",
                  file->path, has_id ? "build id differs" : "size differs");
    }
}

// Such a path meant something only within the profiled process.
static bool is_descriptor(const char *path)
{
    return text_starts_with(path, "/memfd:") || text_starts_with(path, "/dev/fd/") ||
           (text_starts_with(path, "/proc/") && strstr(path, "/fd/"));
}

static void explain_failure(const struct binary_identity *identity, const char *path,
                            const struct error *err, struct absence *absence)
{
    bool is_missing = errno == ENOENT || errno == ENOTDIR;
    absence->status = is_missing ? MODULE_STATUS_MISSING : MODULE_STATUS_UNREADABLE;
    absence->remedy = copy_remedy(identity);
    if (is_missing)
        error_set(&absence->cause, "%s is missing", path);
    else
        absence->cause = *err;
}

struct elf_file *identity_open(const struct binary_identity *identity, const char *path,
                               struct absence *absence)
{
    struct error err;
    struct elf_file *file = elf_file_open(path, &err);
    if (file && is_profiled_file(identity, file))
        return file;
    if (is_descriptor(path)) {
        absence->status = MODULE_STATUS_MISSING;
        error_set(&absence->cause, "%s was loaded from memory or through a descriptor", path);
        absence->remedy = identity->build_id.size
                              ? "put a copy into a --debug-dir, under its build id"
                              : "load it from a file";
    } else if (file) {
        explain_mismatch(identity, file, absence);
    } else {
        explain_failure(identity, path, &err, absence);
    }
    elf_file_close(file);
    return NULL;
}

struct elf_file *identity_open_vdso(const struct binary_identity *identity, struct absence *absence)
{
    struct elf_file *file = elf_file_own_vdso();
    if (file && file->build_id.size && bytes_equal(file->build_id, identity->build_id))
        return file;
    absence->status = MODULE_STATUS_MISSING;
    absence->remedy = "run `sampler pack` under the kernel that was profiled";
    if (!file) {
        error_set(&absence->cause, "this process cannot read the vDSO");
    } else if (!file->build_id.size && !identity->build_id.size) {
        error_set(&absence->cause, "the vDSO has no build id to be known by");
        absence->remedy = "its callers in libc show which call it served";
    } else {
        error_set(&absence->cause, "the vDSO is another kernel's");
    }
    elf_file_close(file);
    return NULL;
}
