# The sampler command. A folder with rules of its own puts them in its build.mk, where it may add
# to SYMBOLIZER_OBJECTS, SYMBOLIZER_FLAGS and SYMBOLIZER_LIBS.
SYMBOLIZER_FLAGS = $(BASE_FLAGS) -Isymbolizer -pthread
SYMBOLIZER_LIBS := -ldw -lelf -liberty -lz -lm -pthread
SYMBOLIZER_MAIN := $(BUILD)/obj/symbolizer/cli/main.o

# Everything but main(), so that tests can link it. The agent compiles the shared sources its own way.
SYMBOLIZER_OBJECTS := \
    $(filter-out $(SYMBOLIZER_MAIN), \
        $(patsubst %,$(BUILD)/obj/%.o,$(basename $(call sources_in,symbolizer)))) \
    $(patsubst agent/%.c,$(BUILD)/obj/symbolizer/shared/%.o,$(SHARED_SOURCES))

include $(wildcard symbolizer/*/build.mk)

all: $(BUILD)/sampler

# The exported symbol is IDLE_SYMBOL of config/settings.h.
$(BUILD)/sampler: $(SYMBOLIZER_MAIN) $(SYMBOLIZER_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--export-dynamic-symbol=sampler_agent_stays_idle \
	    -o $@ $(filter %.o,$^) $(SYMBOLIZER_LIBS)

SYMBOLIZER_CHECKED := $(BUILD)/obj/symbolizer/dependencies.ok
define compile_symbolizer
@mkdir -p $(@D)
$(CC) $(SYMBOLIZER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
endef

$(BUILD)/obj/symbolizer/%.o: symbolizer/%.c | $(SYMBOLIZER_CHECKED)
	$(compile_symbolizer)
$(BUILD)/obj/symbolizer/%.o: symbolizer/%.S | $(SYMBOLIZER_CHECKED)
	$(compile_symbolizer)
$(BUILD)/obj/symbolizer/shared/%.o: agent/%.c | $(SYMBOLIZER_CHECKED)
	$(compile_symbolizer)

# Each is a header and the Debian package that has it.
SYMBOLIZER_NEEDS := elfutils/libdw.h:libdw-dev gelf.h:libelf-dev \
                    libiberty/demangle.h:libiberty-dev zlib.h:zlib1g-dev

$(SYMBOLIZER_CHECKED):
	@missing=; for need in $(SYMBOLIZER_NEEDS); do \
	    $(CC) $(CPPFLAGS) $(CFLAGS) -E -include "$${need%:*}" -x c /dev/null >/dev/null 2>&1 || { \
	        echo "Missing <$${need%:*}>, from the Debian package $${need#*:}." >&2; \
	        missing="$$missing $${need#*:}"; }; \
	done; \
	[ -z "$$missing" ] || { echo "To install: sudo apt-get install$$missing" >&2; exit 1; }
	@mkdir -p $(@D) && touch $@
