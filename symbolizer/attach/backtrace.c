#include "attach/backtrace.h"

#include "attach/procfs.h"
#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MAX_FRAMES = 2048,
    WINDOW_SIZE = 4096,
    MAX_TABLES_SIZE = 1 << 28,
};

// How every linker starts .eh_frame_hdr.
struct index_head {
    uint8_t version, pointer_encoding, count_encoding, entry_encoding;
    int32_t tables;
    uint32_t count;
    struct {
        int32_t function, entry;
    } entries[];
};

// Laid out as in memory, with nothing in it but the headers and the tables.
struct image {
    char *bytes;
    size_t size;
    const struct index_head *index;
};

struct unwinder {
    const struct target *target;
    struct image *images; // one for each library
    Dwfl *session;
    const struct cpu_registers *registers;
    struct backtrace backtrace;
    struct map places; // of the words that the last step has read, by their value
    uint64_t window_start;
    uint8_t window[WINDOW_SIZE];
};

static struct span tables_of(const struct library *library, struct span index)
{
    struct index_head head;
    if (!remote_read(library->tid, index.start, &head, sizeof head) ||
        head.pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        head.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        sizeof head + head.count * sizeof *head.entries > index.end - index.start)
        return (struct span){0};
    uint64_t start = index.start + offsetof(struct index_head, tables) + (uint64_t)head.tables;
    FOR_EACH_SEGMENT (segment, library) {
        uint64_t from = library->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start - from < segment->p_filesz)
            return (struct span){start, from + segment->p_filesz};
    }
    return (struct span){0};
}

static bool copy_part(const struct library *library, struct image *image, struct span part)
{
    return span_holds(library->extent, part.start) && part.end > part.start &&
           part.end <= library->extent.end && part.end - part.start <= MAX_TABLES_SIZE &&
           remote_read(library->tid, part.start,
                       image->bytes + (part.start - library->extent.start), part.end - part.start);
}

static void write_headers(const struct library *library, struct image *image)
{
    Elf64_Ehdr header = library->header;
    header.e_phoff = sizeof header;
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(image->bytes, &header, sizeof header);
    Elf64_Phdr *copy = (Elf64_Phdr *)(void *)(image->bytes + sizeof header);
    FOR_EACH_SEGMENT (segment, library) {
        *copy = *segment;
        copy->p_offset = library->bias + segment->p_vaddr - library->extent.start;
        copy->p_type =
            copy->p_type == PT_LOAD || copy->p_type == PT_GNU_EH_FRAME ? copy->p_type : PT_NULL;
        copy++;
    }
}

static struct image copy_image(const struct library *library)
{
    struct span index = {0};
    FOR_EACH_SEGMENT (segment, library)
        if (segment->p_type == PT_GNU_EH_FRAME)
            index = (struct span){library->bias + segment->p_vaddr,
                                  library->bias + segment->p_vaddr + segment->p_memsz};
    struct image image = {.size = library->extent.end - library->extent.start + sizeof *library};
    image.bytes = mmap(NULL, image.size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (image.bytes == MAP_FAILED)
        return (struct image){0};
    write_headers(library, &image);
    if (index.start >= library->extent.start + sizeof(Elf64_Ehdr) &&
        index.start % sizeof(uint32_t) == 0 && copy_part(library, &image, index) &&
        copy_part(library, &image, tables_of(library, index)))
        image.index = (const void *)(image.bytes + (index.start - library->extent.start));
    return image;
}

static int find_elf(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                    char **file_name, Elf **ret)
{
    const struct image *image = *user_data;
    (void)module, (void)name, (void)base, (void)file_name;
    *ret = elf_memory(image->bytes, image->size);
    return -1;
}

static int find_no_debug_info(Dwfl_Module *module, void **user_data, const char *name,
                              Dwarf_Addr base, const char *file_name, const char *link,
                              GElf_Word checksum, char **debug_name)
{
    (void)module, (void)user_data, (void)name, (void)base, (void)file_name, (void)link;
    (void)checksum, (void)debug_name;
    return -1;
}

static pid_t next_thread(Dwfl *session, void *unwinder, void **thread)
{
    (void)session;
    bool is_first = !*thread;
    *thread = unwinder;
    return is_first;
}

static bool read_through_window(struct unwinder *unwinder, uint64_t address, Dwarf_Word *ret)
{
    uint64_t start = address - address % WINDOW_SIZE;
    if (address % sizeof *ret)
        return remote_read(unwinder->target->tid, address, ret, sizeof *ret);
    if (start != unwinder->window_start)
        unwinder->window_start =
            remote_read(unwinder->target->tid, start, unwinder->window, WINDOW_SIZE) ? start : 0;
    memcpy(ret, unwinder->window + address % WINDOW_SIZE, sizeof *ret);
    return unwinder->window_start;
}

// A value that was read twice has no certain place.
static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *ret, void *context)
{
    struct unwinder *unwinder = context;
    (void)session;
    if (!read_through_window(unwinder, address, ret))
        return false;
    *ret = cpu_code_address(*ret);
    bool is_new = !map_find(&unwinder->places, *ret, 0);
    *map_at(&unwinder->places, *ret, 0) = is_new ? address : 0;
    return true;
}

static bool give_registers(Dwfl_Thread *thread, void *context)
{
    const struct unwinder *unwinder = context;
    uint64_t values[CPU_MAX_DWARF_REGISTERS];
    size_t count = cpu_dwarf_registers(unwinder->registers, values);
    dwfl_thread_state_register_pc(thread, cpu_pc(unwinder->registers));
    return dwfl_thread_state_registers(thread, 0, (unsigned)count, values);
}

static void report_libraries(struct unwinder *unwinder)
{
    dwfl_report_begin(unwinder->session);
    for (size_t i = 0; i < unwinder->target->libraries.count; i++) {
        const struct library *library = &unwinder->target->libraries.items[i];
        unwinder->images[i] = copy_image(library);
        Dwfl_Module *module = unwinder->images[i].index
                                  ? dwfl_report_module(unwinder->session, "", library->extent.start,
                                                       library->extent.end)
                                  : NULL;
        void **user_data;
        if (module && dwfl_module_info(module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
            *user_data = &unwinder->images[i];
    }
    dwfl_report_end(unwinder->session, NULL, NULL);
}

struct unwinder *unwinder_create(const struct target *target)
{
    static const Dwfl_Callbacks finders = {.find_elf = find_elf,
                                           .find_debuginfo = find_no_debug_info};
    static const Dwfl_Thread_Callbacks readers = {.next_thread = next_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = give_registers};
    struct unwinder *unwinder = mem_alloc(1, sizeof *unwinder);
    unwinder->target = target;
    unwinder->images = mem_alloc(target->libraries.count, sizeof *unwinder->images);
    if (!(unwinder->session = dwfl_begin(&finders)))
        out_of_memory();
    report_libraries(unwinder);
    dwfl_attach_state(unwinder->session, NULL, 1, &readers, unwinder);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    dwfl_end(unwinder->session);
    for (size_t i = 0; i < unwinder->target->libraries.count; i++)
        if (unwinder->images[i].bytes)
            munmap(unwinder->images[i].bytes, unwinder->images[i].size);
    free(unwinder->images);
    array_free(&unwinder->backtrace.addresses);
    array_free(&unwinder->backtrace.places);
    map_free(&unwinder->places);
    free(unwinder);
}

static Dwarf_Frame *row_at(const struct unwinder *unwinder, uint64_t address)
{
    Dwfl_Module *module = dwfl_addrmodule(unwinder->session, address);
    Dwarf_Addr bias;
    Dwarf_CFI *tables = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
    Dwarf_Frame *row;
    return tables && dwarf_cfi_addrframe(tables, address - bias, &row) == 0 ? row : NULL;
}

static bool is_outermost(Dwarf_Frame *row, int return_column)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    return dwarf_frame_register(row, return_column, room, &operations, &count) == 0 && !count &&
           operations == room;
}

// Beyond the tables libdw would follow the frame pointer, which can pass over a signal frame.
static int take_frame(Dwfl_Frame *frame, void *context)
{
    struct unwinder *unwinder = context;
    struct backtrace *backtrace = &unwinder->backtrace;
    Dwarf_Addr pc;
    if (!dwfl_frame_pc(frame, &pc, NULL))
        return DWARF_CB_ABORT;
    uint64_t address = pc - (backtrace->addresses.count > 0);
    const uint64_t *place = map_find(&unwinder->places, pc, 0);
    array_push(&backtrace->addresses, address);
    array_push(&backtrace->places, place ? *place : 0);
    map_free(&unwinder->places);
    Dwarf_Frame *row = row_at(unwinder, address);
    if (!row) {
        // A coroutine of makecontext() returns to the very start of a function of libc's.
        backtrace->is_whole = address != pc && span_holds(unwinder->target->libc->extent, pc) &&
                              unwinder_function_at(unwinder, pc) == pc;
        return DWARF_CB_ABORT;
    }
    int return_column = dwarf_frame_info(row, NULL, NULL, &backtrace->has_signal_frame);
    backtrace->is_whole = is_outermost(row, return_column);
    free(row);
    bool goes_on = !backtrace->has_signal_frame && backtrace->addresses.count < MAX_FRAMES;
    return goes_on && !backtrace->is_whole ? DWARF_CB_OK : DWARF_CB_ABORT;
}

const struct backtrace *unwinder_walk(struct unwinder *unwinder,
                                      const struct cpu_registers *registers)
{
    struct backtrace *backtrace = &unwinder->backtrace;
    backtrace->addresses.count = backtrace->places.count = 0;
    map_free(&unwinder->places);
    backtrace->has_signal_frame = backtrace->is_whole = false;
    unwinder->registers = registers;
    unwinder->window_start = 0;
    dwfl_getthread_frames(unwinder->session, 1, take_frame, unwinder);
    return backtrace;
}

uint64_t unwinder_function_at(const struct unwinder *unwinder, uint64_t address)
{
    const struct library *library = target_library_at(unwinder->target, address);
    const struct image *image =
        library ? &unwinder->images[library - unwinder->target->libraries.items] : NULL;
    if (!image || !image->index)
        return 0;
    uint64_t base = library->extent.start + (uint64_t)((const char *)image->index - image->bytes);
    size_t low = 0, high = image->index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (base + (uint64_t)image->index->entries[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? base + (uint64_t)image->index->entries[low - 1].function : 0;
}
