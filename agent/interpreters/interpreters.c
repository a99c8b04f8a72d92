#include "interpreters/interpreters.h"

#include "interpreters/python/python.h"
#include "os/log.h"
#include "store/sources.h"
#include "unwind/modules.h"

static const struct language {
    bool (*is_in)(const struct link_map *library);
    // NULL if there is no memory. For a version that cannot be read, it fills in only the record.
    struct interpreter *(*open)(const struct link_map *library);
} languages[] = {
    {python_is_in, python_open},
};

const struct interpreter *_Atomic host_interpreter;

static const struct language *language_of(const struct link_map *library)
{
    for (size_t i = 0; i < sizeof languages / sizeof *languages; i++)
        if (languages[i].is_in(library))
            return &languages[i];
    return NULL;
}

bool interpreters_are_loaded(void)
{
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next)
        if (language_of(library))
            return true;
    return false;
}

bool interpreters_own_code(uintptr_t address)
{
    const struct interpreter *interpreter = host_interpreter;
    return interpreter && modules_find(address) == interpreter->record.module;
}

static bool adopt(const struct language *language, const struct link_map *library)
{
    unsigned module = modules_find((uintptr_t)library->l_ld);
    const struct interpreter *earlier = host_interpreter;
    if (earlier && interpreters_own_code(earlier->evaluator.start)) {
        if (module != earlier->record.module)
            log_note(TOPIC_INTERPRETERS, "%s is a second interpreter, whose frames are not read",
                     library->l_name);
        return false;
    }
    struct interpreter *interpreter = module ? language->open(library) : NULL;
    if (interpreter) {
        interpreter->library = library;
        interpreter->record.module = module;
        interpreter->record.is_read = interpreter->read_stack != NULL;
    }
    if (!interpreter || !sources_begin_interpreter(&interpreter->record)) {
        log_note(TOPIC_INTERPRETERS, "out of memory to read the interpreter's frames");
        return false;
    }
    host_interpreter = interpreter->read_stack ? interpreter : NULL;
    return true;
}

bool interpreters_discover(const struct link_map *library)
{
    bool has_changed = false;
    for (; library; library = library->l_next) {
        const struct language *language = language_of(library);
        has_changed |= language && adopt(language, library);
    }
    return has_changed;
}
