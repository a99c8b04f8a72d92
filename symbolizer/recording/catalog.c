// The catalog's runs, images, threads and names. Its modules and sites are in sites.c.
#include "recording/catalog.h"

#include "base/file.h"
#include "base/text.h"
#include "recording/interpreted.h"
#include "recording/sites.h"

#define UNKNOWN "[unknown]"

enum {
    MAX_WARNINGS = 100,
    MAX_NAME_SIZE = 64 << 10,
};

void catalog_init(struct catalog *catalog, struct symbols *symbols)
{
    *catalog = (struct catalog){.symbols = symbols,
                                .site_cache =
                                    mem_alloc(1U << SITE_CACHE_BITS, sizeof *catalog->site_cache)};
    stack_tree_init(&catalog->creation_stacks);
    intern_text(&catalog->names, "");
    array_extend_to(&catalog->sites, 1);
}

void catalog_free(struct catalog *catalog)
{
    map_free(&catalog->run_ids);
    map_free(&catalog->image_ids);
    map_free(&catalog->module_ids);
    map_free(&catalog->name_ids);
    map_free(&catalog->tids);
    map_free(&catalog->thread_starts);
    map_free(&catalog->routine_ids);
    map_free(&catalog->site_ids);
    map_free(&catalog->first_loads);
    map_free(&catalog->quota_ids);
    map_free(&catalog->generated_ids);
    array_free(&catalog->generated);
    map_free(&catalog->interpreter_ids);
    map_free(&catalog->source_texts);
    map_free(&catalog->source_sites);
    free(catalog->site_cache);
    array_free(&catalog->interpreters);
    array_free(&catalog->launches);
    array_free(&catalog->quotas);
    array_free(&catalog->resident_readings);
    interner_free(&catalog->locks);
    array_free(&catalog->runs);
    array_free(&catalog->images);
    array_free(&catalog->processes);
    array_free(&catalog->threads);
    array_free(&catalog->routines);
    array_free(&catalog->loads);
    array_free(&catalog->sites);
    stack_tree_free(&catalog->creation_stacks);
    interner_free(&catalog->names);
    interner_free(&catalog->warnings);
    interner_free(&catalog->texts);
}

static uint32_t intern_bytes(struct interner *interner, struct bytes bytes)
{
    size_t size = bytes.size < MAX_NAME_SIZE ? bytes.size : MAX_NAME_SIZE;
    return intern(interner, bytes.data, size ? strnlen((const char *)bytes.data, size) : 0);
}

static const char *keep_text(struct catalog *catalog, struct bytes bytes)
{
    return interner_text(&catalog->texts, intern_bytes(&catalog->texts, bytes));
}

static void append_quoted(struct buffer *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (*word && !word[strspn(word, plain)]) {
        buffer_append_text(out, word);
        return;
    }
    buffer_append_char(out, '\'');
    for (; *word; word++)
        buffer_append(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_append_char(out, '\'');
}

static const char *keep_command_line(struct catalog *catalog, struct bytes arguments)
{
    struct buffer words = {0}, line = {0};
    buffer_append(&words, arguments.data, arguments.size);
    for (size_t at = 0; at < words.size; at += strlen(words.data + at) + 1) {
        if (at)
            buffer_append_char(&line, ' ');
        append_quoted(&line, words.data + at);
    }
    const char *kept = intern_copy(&catalog->texts, buffer_text(&line));
    buffer_free(&words);
    buffer_free(&line);
    return kept;
}

// The whole name is in the first argument or, for a script, in one of the next.
static const char *keep_program(struct catalog *catalog, const char *name, struct bytes arguments)
{
    const size_t longest_kept = 15;
    if (strlen(name) != longest_kept)
        return name;
    struct buffer words = {0};
    const char *program = name;
    buffer_append(&words, arguments.data, arguments.size);
    for (size_t at = 0; at < words.size && program == name; at += strlen(words.data + at) + 1)
        if (text_starts_with(path_base_name(words.data + at), name))
            program = intern_copy(&catalog->texts, path_base_name(words.data + at));
    buffer_free(&words);
    return program;
}

uint32_t catalog_run(struct catalog *catalog, const struct dump_file *file)
{
    const struct dump_header *header = dump_file_run(file);
    uint64_t *slot = map_at(&catalog->run_ids, file->header_is_lost ? file->inode : header->run_id,
                            file->header_is_lost);
    if (*slot == 0) {
        struct run run = {.id = header->run_id,
                          .start_realtime_ns = header->start_realtime_ns,
                          .start_monotonic_ns = header->start_monotonic_ns,
                          .begin_ns = UINT64_MAX,
                          .is_excerpt = true};
        array_push(&catalog->runs, run);
        *slot = catalog->runs.count;
    }
    catalog->runs.items[*slot - 1].is_excerpt &= header->sequence != 0;
    catalog->runs.items[*slot - 1].is_rotated |= header->sequence != 0;
    return (uint32_t)(*slot - 1);
}

uint32_t catalog_image(struct catalog *catalog, const struct dump_file *file)
{
    uint32_t run = catalog_run(catalog, file);
    uint64_t *slot = map_at(&catalog->image_ids, file->image_id, run);
    if (*slot == 0) {
        struct image image = {.id = file->image_id,
                              .run = run,
                              .name = UNKNOWN,
                              .program = UNKNOWN,
                              .executable = "",
                              .command_line = "",
                              .host_name = "",
                              .edition = ++catalog->editions,
                              .jit = symbols_unknown_module(catalog->symbols)};
        array_push(&catalog->images, image);
        *slot = catalog->images.count;
    }
    return (uint32_t)(*slot - 1);
}

static void add_process(struct catalog *catalog, struct image *image,
                        const struct process_record *record)
{
    struct run *run = &catalog->runs.items[image->run];
    if (run->start_monotonic_ns == 0) { // the header was lost
        run->start_monotonic_ns = record->timestamp;
        run->start_realtime_ns = record->realtime_ns;
    }
    if (!(record->flags & PROCESS_CONTINUED))
        image->has_beginning = true;
    if (!(record->flags & (PROCESS_CONTINUED | PROCESS_OVERWRITES)))
        run_cover(run, run_time(run, record->timestamp), run_time(run, record->timestamp));
    if (image->has_record)
        return;
    image->has_record = true;
    memcpy(&image->record, record, offsetof(struct process_record, executable));
    image->name = keep_text(catalog, record->name);
    image->executable = keep_text(catalog, record->executable);
    image->host_name = keep_text(catalog, record->host_name);
    image->command_line = keep_command_line(catalog, record->command_line);
    image->program = keep_program(catalog, image->name, record->command_line);
    image->jit = symbols_add_process(catalog->symbols, image->id, record);
    image->edition = ++catalog->editions;
}

uint32_t catalog_routine(struct catalog *catalog, uint32_t image, uint64_t module, uint64_t address)
{
    bool is_main = module == 0 && address == 0;
    frame_t entry = frame_make(FRAME_EXACT, module & FRAME_MAX_MODULE, address);
    uint64_t key = is_main ? intern_text(&catalog->texts, catalog->images.items[image].executable)
                           : catalog_site(catalog, image, entry);
    uint64_t *slot = map_at(&catalog->routine_ids, key, is_main);
    if (*slot == 0) {
        array_push(&catalog->routines, (struct routine){.site = is_main ? 0 : (uint32_t)key});
        *slot = catalog->routines.count;
    }
    return (uint32_t)(*slot - 1);
}

uint32_t catalog_thread(struct catalog *catalog, uint32_t image, uint64_t tid)
{
    uint64_t *slot = map_at(&catalog->tids, tid, image);
    if (*slot == 0) {
        struct thread thread = {.tid = tid,
                                .image = image,
                                .routine = catalog_routine(catalog, image, 0, 0),
                                .name = catalog->images.items[image].name};
        array_push(&catalog->threads, thread);
        *slot = catalog->threads.count;
    }
    return (uint32_t)(*slot - 1);
}

static uint32_t add_creation_stack(struct catalog *catalog, uint32_t image, struct bytes encoded)
{
    struct id_list sites = {0};
    for (struct cursor c = cursor_over(encoded);
         cursor_has_more(&c) && sites.count < SAMPLE_MAX_FRAMES;) {
        frame_t frame = frame_decode(&c);
        array_push(&sites, c.failed ? marker_site(catalog, MARKER_BROKEN)
                                    : catalog_site(catalog, image, frame));
    }
    uint32_t stack = stack_tree_add(&catalog->creation_stacks, sites.items, sites.count);
    array_free(&sites);
    return stack;
}

// A record repeats or renames a known thread, describes a stand-in, or reuses a tid.
uint32_t catalog_bind_thread(struct catalog *catalog, uint32_t image,
                             const struct thread_record *record)
{
    uint64_t *known = map_at(&catalog->thread_starts, record->timestamp ^ record->tid << 40, image);
    if (*known == 0) {
        uint32_t holder = catalog_thread(catalog, image, record->tid);
        if (catalog->threads.items[holder].has_record)
            map_remove(&catalog->tids, record->tid, image);
        *known = catalog_thread(catalog, image, record->tid) + 1;
        catalog->images.items[image].thread_count++;
    }
    *map_at(&catalog->tids, record->tid, image) = *known;
    return (uint32_t)(*known - 1);
}

static void add_thread(struct catalog *catalog, uint32_t image, const struct thread_record *record)
{
    uint32_t index = catalog_bind_thread(catalog, image, record);
    struct thread *thread = &catalog->threads.items[index];
    thread->has_record = true;
    thread->name = keep_text(catalog, record->name);
    thread->routine =
        catalog_routine(catalog, image, record->routine_module, record->routine_address);
    if (record->creation_stack.size) {
        thread->creation_stack = add_creation_stack(catalog, image, record->creation_stack);
        catalog->routines.items[thread->routine].creation_stack = thread->creation_stack;
    }
}

uint32_t catalog_name(struct catalog *catalog, uint32_t image, uint64_t id)
{
    if (id == 0)
        return 0;
    const uint64_t *name = map_find(&catalog->name_ids, id, image);
    return name ? (uint32_t)*name : intern_text(&catalog->names, UNKNOWN);
}

static void add_quota(struct catalog *catalog, uint32_t run, const struct status_record *status)
{
    uint64_t periods = status->cgroup_periods, throttled = status->cgroup_throttled_periods;
    uint64_t *slot = map_at(&catalog->quota_ids, status->cgroup, run);
    if (*slot == 0) {
        array_push(&catalog->quotas, ((struct quota){periods, throttled, periods, throttled}));
        *slot = catalog->quotas.count;
    }
    struct quota *quota = &catalog->quotas.items[*slot - 1];
    if (periods < quota->first_periods)
        *quota = (struct quota){periods, throttled, quota->last_periods, quota->last_throttled};
    if (periods > quota->last_periods)
        *quota = (struct quota){quota->first_periods, quota->first_throttled, periods, throttled};
}

static uint64_t merge(enum merge_rule rule, uint64_t known, uint64_t value, bool is_later)
{
    switch (rule) {
    case MERGE_SUM:
        return known + value;
    case MERGE_LATEST:
        return is_later ? value : known;
    case MERGE_MOST:
        return larger(known, value);
    default:
        return known | value;
    }
}

void status_merge(struct status_record *sum, const struct status_record *part)
{
    bool is_later = part->timestamp >= sum->timestamp;
#define FIELD(name, rule) sum->name = merge(MERGE_##rule, sum->name, part->name, is_later);
#define COUNT(name) FIELD(name, SUM)
    STATUS_FIELDS(FIELD, COUNT)
}

static void add_status(struct image *image, const struct status_record *status)
{
    struct status_record *sum = &image->status;
    uint64_t began = excess(status->cpu_clock_ns, status->active_cpu_ns + status->paused_cpu_ns);
    if (sum->timestamp == 0 || began < image->first_cpu_clock_ns)
        image->first_cpu_clock_ns = began;
    status_merge(sum, status);
}

static void add_resident(struct catalog *catalog, uint32_t image, uint64_t time_ns,
                         const struct status_record *status)
{
    struct resident_reading reading = {image, time_ns, bytes_of_kib(status->resident_kib),
                                       bytes_of_kib(status->anonymous_kib),
                                       bytes_of_kib(status->highest_resident_kib)};
    array_push(&catalog->resident_readings, reading);
}

static void add_end(struct image *image, const struct end_record *record)
{
    image->exit_status = record->exit_status;
    image->end = record->kind == END_EXIT   ? IMAGE_EXITED
                 : record->kind == END_EXEC ? IMAGE_REPLACED
                                            : IMAGE_EXITED_IMMEDIATELY;
    if (record->kind == END_STEPPED_ASIDE)
        image->end = IMAGE_STEPPED_ASIDE;
    if (record->kind == END_DETACHED)
        image->end = IMAGE_DETACHED;
}

void catalog_add_warning(struct catalog *catalog, const struct warning_record *record)
{
    if (catalog->warnings.keys.count < MAX_WARNINGS)
        intern_bytes(&catalog->warnings, record->text);
}

void catalog_add(struct catalog *catalog, uint32_t index, const struct record *record)
{
    struct image *image = &catalog->images.items[index];
    struct run *run = catalog_run_of(catalog, index);
    // That exec failed, or the agent stepped aside only in part.
    if ((image->end == IMAGE_REPLACED && record->type != RECORD_LAUNCH) ||
        image->end == IMAGE_STEPPED_ASIDE)
        image->end = IMAGE_UNFINISHED;
    switch (record->type) {
    case RECORD_PROCESS:
        add_process(catalog, image, &record->process);
        break;
    case RECORD_MODULE:
        sites_add_module(catalog, index, &record->module);
        break;
    case RECORD_THREAD:
        add_thread(catalog, index, &record->thread);
        break;
    case RECORD_NAME:
        *map_at(&catalog->name_ids, record->name.id, index) =
            intern_bytes(&catalog->names, record->name.text);
        break;
    case RECORD_INTERPRETER:
        interpreted_add_interpreter(catalog, index, &record->interpreter);
        break;
    case RECORD_SOURCE_TEXT:
        interpreted_add_text(catalog, index, record->name.id,
                             keep_text(catalog, record->name.text));
        break;
    case RECORD_SOURCE_LINE:
        interpreted_add_line(catalog, index, &record->source_line);
        break;
    case RECORD_STATUS: {
        uint64_t time = run_time(run, record->status.timestamp);
        run_cover(run, time, time);
        add_status(image, &record->status);
        if (record->status.resident_kib)
            add_resident(catalog, index, time, &record->status);
        if (record->status.cgroup)
            add_quota(catalog, image->run, &record->status);
        break;
    }
    case RECORD_LAUNCH: {
        struct launch launch = {index, record->launch.pid, record->launch.obstacle,
                                keep_text(catalog, record->launch.path)};
        array_push(&catalog->launches, launch);
        break;
    }
    case RECORD_WARNING:
        catalog_add_warning(catalog, &record->warning);
        break;
    case RECORD_END:
        add_end(image, &record->end);
        break;
    default:
        break;
    }
}
