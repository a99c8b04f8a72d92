#include "views/source.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"

#include <string.h>

enum {
    LARGEST_SOURCE = 64 << 20,
    NARROW_TAB = 4,
    WIDE_TAB = 8,
};

// Takes ownership of the path.
static bool try_path(struct source_file *file, char *path)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) {
        free(path);
        return false;
    }
    file->path = path;
    file->mtime_ns = timespec_ns(info.st_mtim);
    return true;
}

// OLD matches whole path components only, so that /src does not match /srcs.
static bool try_map(struct source_file *file, const char *path, const char *map)
{
    const char *replacement = strchr(map, '=') + 1;
    size_t length = (size_t)(replacement - 1 - map);
    while (length && map[length - 1] == '/')
        length--;
    if (strncmp(path, map, length) != 0 || (length && path[length] && path[length] != '/'))
        return false;
    const char *rest = path + length + (path[length] == '/');
    return try_path(file,
                    mem_printf("%s%s%s", replacement, *replacement && *rest ? "/" : "", rest));
}

static bool try_directories(struct source_file *file, const char *path,
                            const struct text_list *directories)
{
    for (const char *end = path; end; end = strchr(end, '/')) {
        end += strspn(end, "/");
        for (size_t i = 0; i < directories->count; i++)
            if (try_path(file, mem_printf("%s/%s", directories->items[i], end)))
                return true;
    }
    return false;
}

static bool locate(struct source_file *file, const char *path, const struct source_search *search)
{
    for (size_t i = 0; i < search->maps.count; i++)
        if (try_map(file, path, search->maps.items[i]))
            return true;
    return try_directories(file, path, &search->directories) ||
           (search->sysroot && try_path(file, mem_printf("%s/%s", search->sysroot, path))) ||
           try_path(file, mem_strdup(path));
}

// Leaves each line in file->text with a NUL after it.
static void split_lines(struct source_file *file, const char *raw, size_t size)
{
    // Where spaces indent too, tabs must have their usual width. Else narrow ones show more.
    size_t column = 0, tab_width = size && strstr(raw, "\n    ") ? WIDE_TAB : NARROW_TAB;
    for (size_t i = 0; i < size; i++) {
        if (raw[i] == '\n') {
            buffer_append_char(&file->text, '\0');
            column = 0;
        } else if (raw[i] == '\t') {
            do
                buffer_append_char(&file->text, ' ');
            while (++column % tab_width);
        } else if (raw[i] == '\0') {
            buffer_append_text(&file->text, "\\x00");
        } else if (raw[i] != '\r' || raw[i + 1] != '\n') {
            buffer_append_char(&file->text, raw[i]);
            column++;
        }
    }
    for (size_t start = 0; start < file->text.size; start += strlen(file->text.data + start) + 1)
        array_push(&file->lines, file->text.data + start);
}

bool source_file_open(struct source_file *file, const char *recorded_path,
                      const struct source_search *search, struct error *err)
{
    *file = (struct source_file){0};
    if (!locate(file, recorded_path, search))
        return error_set(err, "cannot find %s; try --source-dir DIR or --source-map OLD=NEW",
                         recorded_path);
    struct buffer raw = {0};
    bool was_read = file_read_whole(file->path, LARGEST_SOURCE, &raw, err);
    if (was_read)
        split_lines(file, raw.data, raw.size);
    buffer_free(&raw);
    return was_read;
}

void source_file_close(struct source_file *file)
{
    free(file->path);
    free(file->doubt);
    array_free(&file->lines);
    buffer_free(&file->text);
}

const char *source_file_line(const struct source_file *file, uint32_t line)
{
    return line && line <= file->lines.count ? file->lines.items[line - 1] : "";
}

void source_search_free(struct source_search *search)
{
    array_free(&search->maps);
    array_free(&search->directories);
}
