#include "interpose/jvm.h"

#include "interpose/rebind.h"
#include "os/text.h"
#include "store/generated.h"
#include "store/process.h"
#include "store/sources.h"

#include <stdlib.h>

// The numbers that the specifications of JNI and the JVM Tool Interface give. They spare the build
// a JDK.
enum {
    GET_ENVIRONMENT = 7,
    JVMTI_VERSION = 0x30010000,

    SET_EVENT_MODE = 2,
    DEALLOCATE = 47,
    GET_CLASS_SIGNATURE = 48,
    GET_METHOD_NAME = 64,
    GET_DECLARING_CLASS = 65,
    SET_CALLBACKS = 122,
    GENERATE_EVENTS = 123,
    ADD_CAPABILITIES = 142,

    CAN_REPORT_METHODS = 1 << 27,
    FIRST_EVENT = 50,
    METHOD_LOADED = 68,
    METHOD_UNLOADED = 69,
    STUB_GENERATED = 70,
};

// A JavaVM or a jvmtiEnv. Its functions count from 1, and return 0 for success.
struct interface {
    int (*const *functions)(struct interface *, ...);
};

#define CALL(interface, number, ...) ((interface)->functions[(number)-1](interface, __VA_ARGS__))

struct option {
    const char *text;
    void *extra;
};

struct arguments {
    int32_t version, count;
    struct option *options;
    uint8_t ignores_unknown;
};

static int (*real_create)(struct interface **vm, void **environment, struct arguments *arguments);

static void add(const void *address, int size, const char *name, bool nests)
{
    if (process_is_active())
        generated_add((struct range){(uintptr_t)address, (uintptr_t)address + (unsigned)size},
                      bytes_of_text(name), nests);
}

static void on_method_loaded(struct interface *tools, void *method, int size, const void *address)
{
    char text[SOURCE_MAX_TEXT_SIZE / 4], *owner = NULL, *name = NULL, *signature = NULL;
    void *class;
    if (CALL(tools, GET_DECLARING_CLASS, method, &class) == 0 &&
        CALL(tools, GET_CLASS_SIGNATURE, class, &owner, NULL) == 0 &&
        CALL(tools, GET_METHOD_NAME, method, &name, &signature, NULL) == 0) {
        text_format(text, sizeof text, "Java:%s%s%s", owner, name, signature);
        add(address, size, text, false);
    }
    CALL(tools, DEALLOCATE, owner);
    CALL(tools, DEALLOCATE, name);
    CALL(tools, DEALLOCATE, signature);
}

static void on_method_unloaded(struct interface *tools, void *method, const void *address)
{
    (void)tools, (void)method;
    if (process_is_active())
        generated_remove((uintptr_t)address);
}

static void on_stub_generated(struct interface *tools, const char *name, const void *address,
                              int size)
{
    (void)tools;
    add(address, size, name, true);
}

static void listen_to(struct interface *vm)
{
    static const void *const callbacks[] = {
        [METHOD_LOADED - FIRST_EVENT] = (const void *)on_method_loaded,
        [METHOD_UNLOADED - FIRST_EVENT] = (const void *)on_method_unloaded,
        [STUB_GENERATED - FIRST_EVENT] = (const void *)on_stub_generated,
    };
    const uint32_t capabilities[4] = {CAN_REPORT_METHODS};
    struct interface *tools;
    if (CALL(vm, GET_ENVIRONMENT, &tools, JVMTI_VERSION) != 0 ||
        CALL(tools, ADD_CAPABILITIES, capabilities) != 0 ||
        CALL(tools, SET_CALLBACKS, callbacks, (int)sizeof callbacks) != 0)
        return;
    for (int event = METHOD_LOADED; event <= STUB_GENERATED; event++)
        CALL(tools, SET_EVENT_MODE, true, event, NULL);
    CALL(tools, GENERATE_EVENTS, STUB_GENERATED);
    CALL(tools, GENERATE_EVENTS, METHOD_LOADED);
}

// The user's options come after ours, and so override it.
static int wrap_create(struct interface **vm, void **environment, struct arguments *given)
{
    struct option *options = given ? calloc((size_t)given->count + 1, sizeof *options) : NULL;
    if (!options)
        return real_create(vm, environment, given);
    struct arguments more = {given->version, given->count + 1, options, given->ignores_unknown};
    options[0].text = "-XX:+PreserveFramePointer";
    memcpy(options + 1, given->options, (size_t)given->count * sizeof *options);
    int result = real_create(vm, environment, &more);
    free(options);
    if (result == 0 && process_is_active())
        listen_to(*vm);
    return result;
}

void jvm_redirect(const struct link_map *first)
{
    static const struct rebinding rebinding = {"JNI_CreateJavaVM", (void *)wrap_create,
                                               (void **)&real_create};
    for (const struct link_map *map = first; map && process.config.runtime_options && !real_create;
         map = map->l_next) {
        struct definition found = definition_in(map, rebinding.name);
        if (found.address && generated_begin() && rebind_library(&found, &rebinding))
            rebind_users(&rebinding, 1);
    }
}
