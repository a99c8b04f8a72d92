#include "store/sources.h"

#include "os/log.h"
#include "os/peek.h"
#include "os/syscall.h"

#include <stdatomic.h>

enum {
    MAX_ENTRIES = 1 << 18,
    SLOT_COUNT = 2 * MAX_ENTRIES,
    NEAR_SLOT_COUNT = 2048,
    NEAR_PROBES = 2,
    SPACE_SIZE = 16 << 20,
    WORD = sizeof(uintptr_t),
    SET_WORDS = MAX_ENTRIES / 64,
};

// An entry is written in full before a slot publishes it.
struct table {
    atomic_uint last_id, space_used;
    uint64_t is_announced[SET_WORDS];
    // Ids, by the hash of the content. The near ones are tried first, or each of a short run's
    // entries would touch a page of its own.
    _Atomic uint32_t near_slots[NEAR_SLOT_COUNT], slots[SLOT_COUNT];
    struct entry {
        uint32_t offset, size;
    } entries[MAX_ENTRIES];
    uint8_t space[SPACE_SIZE];
};

static struct tables {
    _Atomic uint64_t is_used[SET_WORDS]; // of the lines
    struct table texts, lines;
} * tables;

static const struct interpreter_record *_Atomic interpreter;

bool sources_begin(void)
{
    tables = tables ? tables : sys_map(sizeof *tables);
    return tables;
}

bool sources_begin_interpreter(const struct interpreter_record *record)
{
    if (sources_begin())
        interpreter = record;
    return tables;
}

const struct interpreter_record *sources_interpreter(void)
{
    return interpreter;
}

static struct bytes content_of(const struct table *table, uint32_t id)
{
    return (struct bytes){table->space + table->entries[id].offset, table->entries[id].size};
}

static uint32_t hash_of(struct bytes content)
{
    const uint64_t factor = 0x9e3779b97f4a7c15ULL;
    uint64_t hash = content.size;
    size_t done = 0;
    for (; done + WORD <= content.size; done += WORD)
        hash = ((hash ^ hash >> 32) + load_word((uintptr_t)content.data + done)) * factor;
    for (; done < content.size; done++)
        hash = (hash ^ content.data[done]) * factor;
    return (uint32_t)((hash ^ hash >> 32) * factor >> 32);
}

// By words, which the agent's memcmp() does not go by.
static bool is_same(struct bytes a, struct bytes b)
{
    size_t done = 0;
    if (a.size != b.size)
        return false;
    for (; done + WORD <= a.size; done += WORD)
        if (load_word((uintptr_t)a.data + done) != load_word((uintptr_t)b.data + done))
            return false;
    return memcmp(a.data + done, b.data + done, a.size - done) == 0;
}

// Returns where the claimed part begins; `limit` if there is no room.
static uint32_t claim(atomic_uint *used, uint32_t amount, uint32_t limit)
{
    uint32_t start = *used;
    do {
        if (amount >= limit - start)
            return limit;
    } while (!atomic_compare_exchange_weak(used, &start, start + amount));
    return start;
}

static uint32_t add(struct table *table, struct bytes content)
{
    uint32_t offset = claim(&table->space_used, (uint32_t)content.size, SPACE_SIZE);
    uint32_t id = claim(&table->last_id, 1, MAX_ENTRIES) + 1;
    if (offset == SPACE_SIZE || id > MAX_ENTRIES) {
        log_note(
            TOPIC_SOURCES,
            "more than %d different lines or names of functions; later ones are [dropped] or [jit]",
            MAX_ENTRIES);
        return 0;
    }
    memcpy(table->space + offset, content.data, content.size);
    table->entries[id] = (struct entry){offset, (uint32_t)content.size};
    return id;
}

static uint32_t intern(struct table *table, struct bytes content)
{
    uint32_t added = 0;
    for (uint32_t hash = hash_of(content), probes = 0;; hash++, probes++) {
        _Atomic uint32_t *slot = probes < NEAR_PROBES ? &table->near_slots[hash % NEAR_SLOT_COUNT]
                                                      : &table->slots[hash % SLOT_COUNT];
        uint32_t id = *slot;
        if (!id) {
            added = added ? added : add(table, content);
            if (!added || atomic_compare_exchange_strong(slot, &id, added))
                return added;
        }
        if (is_same(content_of(table, id), content))
            return id;
    }
}

uint32_t sources_intern_text(struct bytes text)
{
    return intern(&tables->texts, text);
}

uint32_t sources_intern_line(const struct source_line *line)
{
    return intern(&tables->lines, (struct bytes){(const uint8_t *)line, sizeof *line});
}

struct bytes sources_text(uint32_t id)
{
    return content_of(&tables->texts, id);
}

struct source_line sources_line(uint32_t id)
{
    struct source_line line;
    memcpy(&line, content_of(&tables->lines, id).data, sizeof line);
    return line;
}

void sources_use(uint32_t line)
{
    _Atomic uint64_t *word = &tables->is_used[line / 64];
    if (!(*word >> line % 64 & 1))
        *word |= 1ULL << line % 64;
}

// Returns whether it was due.
static bool announce(struct table *table, uint32_t id)
{
    bool is_due = !(table->is_announced[id / 64] >> id % 64 & 1);
    table->is_announced[id / 64] |= 1ULL << id % 64;
    return is_due;
}

static void take_line(uint32_t id, void (*emit)(const struct record *record))
{
    struct source_line line = sources_line(id);
    const uint32_t texts[] = {line.name, line.path};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (texts[i] && announce(&tables->texts, texts[i]))
            emit(&(struct record){.type = RECORD_SOURCE_TEXT,
                                  .name = {texts[i], sources_text(texts[i])}});
    announce(&tables->lines, id);
    emit(&(struct record){.type = RECORD_SOURCE_LINE,
                          .source_line = {id, line.name, line.path, line.first_line, line.line}});
}

static size_t set_words(const struct table *table)
{
    return table->last_id / 64 + 1;
}

void sources_take_due(void (*emit)(const struct record *record))
{
    for (uint32_t word = 0; tables && word < set_words(&tables->lines); word++)
        for (uint64_t due = tables->is_used[word] & ~tables->lines.is_announced[word]; due;
             due &= due - 1)
            take_line(word * 64 + (uint32_t)__builtin_ctzll(due), emit);
}

void sources_start_over(void)
{
    if (!tables)
        return;
    memset(tables->texts.is_announced, 0, set_words(&tables->texts) * sizeof(uint64_t));
    memset(tables->lines.is_announced, 0, set_words(&tables->lines) * sizeof(uint64_t));
}

void sources_after_fork(void)
{
    for (size_t word = 0; tables && word < set_words(&tables->lines); word++)
        tables->is_used[word] = 0;
}
