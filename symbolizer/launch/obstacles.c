#include "launch/obstacles.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    SCRIPT_LINE_SIZE = 256, // the kernel's limits
    MAX_INTERPRETERS = 5,
};

// This program's own header; the agent is built for the same machine.
extern const ElfW(Ehdr) __ehdr_start;

static bool is_runnable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *command_path(const char *name)
{
    if (strchr(name, '/'))
        return mem_strdup(name);
    const char *list = getenv("PATH");
    list = list ? list : "/bin:/usr/bin";
    do {
        int length = (int)strcspn(list, ":");
        char *path = mem_printf("%.*s%s%s", length, list, length ? "/" : "./", name);
        if (is_runnable(path))
            return path;
        free(path);
        list += length;
    } while (*list++);
    return NULL;
}

// What makes the loader ignore LD_PRELOAD, or NULL.
static const char *privilege_of(const char *path)
{
    struct stat status;
    struct statvfs filesystem;
    if (stat(path, &status) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
        (statvfs(path, &filesystem) == 0 && filesystem.f_flag & ST_NOSUID))
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is setuid";
    if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

static enum obstacle check_privilege(const char *path, struct error *why)
{
    const char *privilege = privilege_of(path);
    if (!privilege)
        return OBSTACLE_NONE;
    error_set(why,
              "%s %s, which makes the loader ignore LD_PRELOAD; profile a plain "
              "copy of it, run by a user with the rights that it needs",
              path, privilege);
    return OBSTACLE_LIKELY;
}

static bool read_loader_path(int fd, const ElfW(Ehdr) * header, char *ret, size_t size)
{
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;
        if (file_read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) !=
            sizeof segment)
            return false;
        if (segment.p_type == PT_INTERP)
            return file_read_at(fd, ret, size - 1, segment.p_offset) > 0;
    }
    return false;
}

static enum obstacle check_binary(int fd, const char *path, const ElfW(Ehdr) * header,
                                  struct error *why)
{
    bool has_our_class = header->e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS];
    if (!has_our_class || header->e_machine != __ehdr_start.e_machine) {
        error_set(why, "%s is %s, which this agent cannot be loaded into", path,
                  header->e_ident[EI_CLASS] == ELFCLASS32 ? "a 32-bit program"
                                                          : "built for another architecture");
        return OBSTACLE_CERTAIN;
    }
    char loader[SCRIPT_LINE_SIZE] = "";
    bool is_loader = text_starts_with(path_base_name(path), "ld-linux") ||
                     strcmp(path_base_name(path), "ld.so") == 0;
    if (!read_loader_path(fd, header, loader, sizeof loader) && !is_loader) {
        error_set(why,
                  "%s is statically linked, so nothing loads the agent into it; "
                  "link it dynamically (for Go, with -ldflags=-linkmode=external)",
                  path);
        return OBSTACLE_LIKELY;
    }
    if (text_starts_with(path_base_name(loader), "ld-musl")) {
        error_set(why, "%s is built for musl, and the agent needs glibc", path);
        return OBSTACLE_FATAL;
    }
    return check_privilege(path, why);
}

static enum obstacle check_file(const char *path, unsigned interpreters, struct error *why)
{
    int fd = file_open_regular(path, O_RDONLY, NULL, NULL);
    if (fd < 0) // a setuid program is often unreadable
        return check_privilege(path, why);
    union {
        ElfW(Ehdr) header;
        char text[SCRIPT_LINE_SIZE];
    } start = {.text = ""};
    ssize_t size = file_read_at(fd, &start, sizeof start - 1, 0);
    enum obstacle obstacle = OBSTACLE_NONE;
    if (size >= (ssize_t)sizeof(Elf32_Ehdr) && memcmp(start.text, ELFMAG, SELFMAG) == 0) {
        obstacle = check_binary(fd, path, &start.header, why);
    } else if (text_starts_with(start.text, "#!") && interpreters < MAX_INTERPRETERS) {
        char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        obstacle = check_file(interpreter, interpreters + 1, why);
    }
    close(fd);
    return obstacle;
}

enum obstacle find_obstacle(const char *path, struct error *why)
{
    return check_file(path, 0, why);
}

static bool has_dos_script_line(const char *path)
{
    char line[SCRIPT_LINE_SIZE] = "";
    int fd = file_open_regular(path, O_RDONLY, NULL, NULL);
    if (fd < 0)
        return false;
    file_read_at(fd, line, sizeof line - 1, 0);
    close(fd);
    return text_starts_with(line, "#!") && line[strcspn(line, "\r\n")] == '\r';
}

void explain_failed_exec(const char *name, int cause, struct error *why)
{
    char *path = cause == ENOENT ? command_path(name) : NULL;
    if (path && access(path, F_OK) == 0)
        error_set(why, "cannot run %s: its interpreter was not found%s", name,
                  has_dos_script_line(path) ? "; its first line ends in a carriage return" : "");
    else if (cause == ENOENT && !path && is_runnable(name))
        error_set(why, "cannot run %s: it is not in PATH; did you mean './%s'?", name, name);
    else
        error_set(why, "cannot run %s: %s", name, strerror(cause));
    free(path);
}
