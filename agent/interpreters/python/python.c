#include "interpreters/python/python.h"

#include "interpreters/callees.h"
#include "interpreters/python/frames.h"
#include "interpreters/python/gil.h"
#include "os/next.h"
#include "os/text.h"

enum {
    LEVEL_ALPHA = 0xa,
    LEVEL_FINAL = 0xf,
};

bool python_is_in(const struct link_map *library)
{
    return definition_in(library, "Py_GetVersion").address &&
           definition_in(library, "PyCode_Type").address;
}

// A program that links to the library may have its own copy of a variable, which is the one in use.
static uintptr_t variable(const struct link_map *library, const char *name)
{
    void *copy = python_is_in(_r_debug.r_map) ? NULL : definition_in(_r_debug.r_map, name).address;
    return (uintptr_t)(copy ? copy : definition_in(library, name).address);
}

// Before 3.11 there is only the text, such as "3.10.0rc1 (main, ...)". The call needs no runtime.
static uint32_t version_of(const struct link_map *library)
{
    const unsigned long *number = definition_in(library, "Py_Version").address;
    if (number)
        return (uint32_t)*number;
    const char *text = ((const char *(*)(void))definition_in(library, "Py_GetVersion").address)();
    uint32_t version = 0;
    for (unsigned part = 0; part < 3; part++) {
        version = version << 8 | (uint8_t)text_number(&text, 10);
        text_skip(&text, ".");
    }
    return version << 8 | (uint32_t)(*text == 'a' || *text == 'b' ? LEVEL_ALPHA : LEVEL_FINAL) << 4;
}

static void find_functions(struct interpreter *interpreter, const struct link_map *library)
{
    struct definition evaluator = definition_in(library, "_PyEval_EvalFrameDefault");
    uintptr_t start = (uintptr_t)evaluator.address;
    interpreter->evaluator = (struct range){start, start ? start + evaluator.symbol->st_size : 0};
    struct range collector =
        largest_callee((uintptr_t)definition_in(library, "PyGC_Collect").address);
    if (collector.start) {
        interpreter->record.collector_start = collector.start - library->l_addr;
        interpreter->record.collector_end = collector.end - library->l_addr;
    }
}

struct interpreter *python_open(const struct link_map *library)
{
    struct {
        struct python python;
        char version[32];
    } *kept = sys_map(sizeof *kept);
    if (!kept)
        return NULL;
    struct python *python = &kept->python;
    *python = (struct python){.runtime = variable(library, "_PyRuntime"),
                              .code_type = variable(library, "PyCode_Type"),
                              .string_type = variable(library, "PyUnicode_Type"),
                              .bytes_type = variable(library, "PyBytes_Type"),
                              .dict_type = variable(library, "PyDict_Type")};
    struct interpreter *interpreter = &python->interpreter;
    uint32_t version = version_of(library);
    if (python_choose_layout(python, version)) {
        interpreter->read_stack = python_read_stack;
        interpreter->global_lock_of = python_gil_of;
        interpreter->global_lock_holder = python_gil_holder;
        find_functions(interpreter, library);
    }
    text_format(kept->version, sizeof kept->version, "%d.%d.%d%s%s", (int)(version >> 24),
                (int)(version >> 16 & 0xff), (int)(version >> 8 & 0xff),
                (version >> 4 & 0xf) == LEVEL_FINAL ? "" : " pre-release",
                python->layout.is_free_threaded ? " free-threaded" : "");
    interpreter->record.language = bytes_of_text("python");
    interpreter->record.version = bytes_of_text(kept->version);
    return interpreter;
}
