#include "views/source_shelf.h"

static bool fits_profile(const struct profile *profile, const struct profile_module *module,
                         const struct source_file *source, uint32_t last_line, struct error *err)
{
    if (module->is_interpreted && source->mtime_ns > profile->start_realtime_ns)
        return error_set(err, "%s has changed since the run began, so its lines may have moved",
                         source->path);
    if (module->file_mtime_ns && source->mtime_ns > module->file_mtime_ns)
        return error_set(err, "%s is newer than the profiled %s, so its lines may have moved",
                         source->path, module->name);
    if (last_line > source->lines.count)
        return error_set(err, "%s is shorter than the file that %s %s", source->path,
                         module->is_interpreted ? "the program" : module->name,
                         module->is_interpreted ? "ran" : "was built from");
    return true;
}

const struct source_file *source_shelf_take(struct source_shelf *shelf, const char *path,
                                            uint32_t module, uint32_t last_line, bool is_expected)
{
    uint32_t number = intern_text(&shelf->paths, path);
    if (number < shelf->files.count)
        return &shelf->files.items[number];
    array_extend_to(&shelf->files, (size_t)number + 1);
    struct source_file *file = &shelf->files.items[number];
    struct error err;
    if (source_file_open(file, path, shelf->search, &err)
            ? fits_profile(shelf->profile, &shelf->profile->modules.items[module], file, last_line,
                           &err)
            : !is_expected)
        return file;
    file->doubt = mem_strdup(err.message);
    fflush(stdout);
    if (shelf->notes)
        canvas_paragraph(shelf->notes, STYLE_WARNING, "Warning: %s", err.message);
    else
        print_warning("%s", err.message);
    return file;
}

void source_shelf_free(struct source_shelf *shelf)
{
    for (size_t i = 0; i < shelf->files.count; i++)
        source_file_close(&shelf->files.items[i]);
    array_free(&shelf->files);
    interner_free(&shelf->paths);
}
