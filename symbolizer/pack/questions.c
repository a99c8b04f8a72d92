#include "pack/questions.h"

#include "base/progress.h"
#include "recording/details.h"
#include "recording/evidence.h"
#include "recording/locks.h"

enum site_use {
    IN_STACK = 1 << 0,
    AS_VARIABLE = 1 << 1,
};

// They wait until the end, where the answers are that were packed before.
struct questions {
    struct catalog catalog;
    ARRAY(uint8_t) uses; // by site
    struct interner evidence;
};

static void note_use(struct questions *questions, uint32_t site, enum site_use use)
{
    if (site >= questions->uses.count)
        array_extend_to(&questions->uses, (size_t)site + 1);
    questions->uses.items[site] |= (uint8_t)use;
}

static void note_reading(struct questions *questions, const struct reading *reading,
                         struct site_stack stack)
{
    struct catalog *catalog = &questions->catalog;
    const struct sample *sample = reading->sample;
    for (uint32_t i = 0; i < stack.fresh; i++)
        note_use(questions, stack.sites[i], IN_STACK);
    struct evidence evidence;
    if (evidence_of(catalog, reading, &evidence))
        intern(&questions->evidence, &evidence, sizeof evidence);
    for (size_t i = 0; i < MAX_DETAILS && sample->event < EVENT_COUNT; i++)
        detail_of(catalog, reading->image, sample, &sample_events[sample->event].details[i]);
}

static void answer(struct questions *questions)
{
    struct catalog *catalog = &questions->catalog;
    for (size_t i = 1; i < catalog->creation_stacks.nodes.count; i++)
        note_use(questions, catalog->creation_stacks.nodes.items[i].frame, IN_STACK);
    for (uint32_t i = 0; i < questions->evidence.keys.count; i++) {
        const void *evidence = interner_text(&questions->evidence, i);
        note_use(questions, evidence_missing_caller(catalog, evidence), IN_STACK);
    }
    for (uint32_t lock = 1; lock <= catalog->locks.keys.count; lock++) {
        const struct lock_identity *identity = lock_identity(catalog, lock);
        note_use(questions, identity->variable, AS_VARIABLE);
        for (size_t i = 0; i < ORIGIN_FRAMES; i++)
            note_use(questions, identity->origin[i], IN_STACK);
    }
    for (uint32_t site = 0; site < questions->uses.count; site++) {
        if (!catalog->sites.items[site].module)
            continue;
        progress_update("resolving names", site, questions->uses.count);
        if (questions->uses.items[site] & IN_STACK)
            catalog_resolve(catalog, site);
        if (questions->uses.items[site] & AS_VARIABLE)
            variable_symbol(catalog, site);
    }
    progress_clear();
}

void ask_every_question(struct symbols *symbols, struct dump_set *files,
                        struct dump_file *only_file)
{
    struct questions questions = {0};
    catalog_init(&questions.catalog, symbols);
    struct reader *reader = reader_create(&questions.catalog, files, only_file);
    for (const struct reading *reading; (reading = reader_next(reader));)
        note_reading(&questions, reading, reader_stack(reader));
    reader_destroy(reader);
    answer(&questions);
    interner_free(&questions.evidence);
    array_free(&questions.uses);
    catalog_free(&questions.catalog);
}
