#include "export/export.h"

const struct export_format export_formats[] = {
    {"folded", folded_write, {".folded", ".collapsed"}, .takes_by = true},
    {"html",
     html_write,
     {".html", ".htm"},
     EVERY_TRAIT,
     .needs_samples = true,
     .takes_every_event = true},
    {"svg", svg_write, {".svg"}, .takes_by = true},
    {"pprof", pprof_write, {".pprof", ".pb.gz"}, EVERY_TRAIT, .is_binary = true},
    {"speedscope", speedscope_write, {".speedscope.json"}, EVERY_TRAIT, .needs_samples = true},
    {"cpuprofile",
     cpuprofile_write,
     {".cpuprofile", ".heapprofile"},
     EVERY_TRAIT,
     .needs_samples = true},
    {"callgrind", callgrind_write, {".callgrind", "callgrind.out"}, .traits = 0},
    {"firefox", firefox_write, {".firefox.json"}, EVERY_TRAIT, .needs_samples = true},
    {0},
};

const struct export_format *export_format_of_path(const char *path)
{
    for (const struct export_format *format = export_formats; format->name; format++)
        for (size_t i = 0; i < COUNT_OF(format->endings) && format->endings[i]; i++)
            if (text_ends_with(path, format->endings[i]))
                return format;
    return NULL;
}
