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

define compile_symbolizer
@mkdir -p $(@D)
$(CC) $(SYMBOLIZER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
endef

$(BUILD)/obj/symbolizer/%.o: symbolizer/%.c
	$(compile_symbolizer)
$(BUILD)/obj/symbolizer/%.o: symbolizer/%.S
	$(compile_symbolizer)
$(BUILD)/obj/symbolizer/shared/%.o: agent/%.c
	$(compile_symbolizer)
