# The programs that the tests run. test/unit/test_*.c link against the symbolizer, and
# test/unit/agent/test_*.c against the agent without its wrappers. Any other source beside them is
# a helper that those tests may call.
CHECK_FLAGS = $(shell $(PKG_CONFIG) --cflags check)
CHECK_LIBS = $(shell $(PKG_CONFIG) --libs check)

test_objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
tests_in = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)/test_*.c))
helpers_in = $(call test_objects,$(filter-out $(1)/test_% $(1)/unit.c,$(wildcard $(1)/*.c)))

UNIT_MAIN := $(call test_objects,test/unit/unit.c)
SYMBOLIZER_TESTS := $(call tests_in,test/unit)
AGENT_TESTS := $(call tests_in,test/unit/agent) $(call tests_in,test/unit/agent/$(ARCH))

.PHONY: test-programs unit-tests hosts
test-programs: unit-tests hosts
unit-tests: $(SYMBOLIZER_TESTS) $(AGENT_TESTS)

HOSTS_TOOLS := $(if $(IS_CROSS),$(ARCH)-linux-gnu-)

# The hosts stand for other people's programs, so our compiler and flags do not reach them.
hosts:
	+$(MAKE) -s -C test/hosts OUT=$(abspath $(BUILD))/test/hosts CFLAGS='-O2 -g' \
	    CC=$(HOSTS_TOOLS)gcc CXX=$(HOSTS_TOOLS)g++ LDFLAGS='$(CROSS_LDFLAGS)'

$(BUILD)/obj/test/unit/%.o: test/unit/%.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) -Itest/unit $(UNIT_INCLUDES) $(CHECK_FLAGS) $(CPPFLAGS) $(CFLAGS) \
	    -MMD -MP -c -o $@ $<
UNIT_INCLUDES = -Isymbolizer $(SYMBOLIZER_INCLUDES)
$(BUILD)/obj/test/unit/agent/%.o: UNIT_INCLUDES = $(AGENT_INCLUDES)

# Archives, so that a test links only what it uses. Thin ones keep equal file names apart.
$(BUILD)/test/symbolizer.a: $(call helpers_in,test/unit) $(SYMBOLIZER_OBJECTS)
$(BUILD)/test/agent.a: $(call helpers_in,test/unit/agent) $(AGENT_CORE_OBJECTS)
$(BUILD)/test/%.a:
	@mkdir -p $(@D)
	@$(RM) $@
	@$(AR) qcsTP $@ $^

$(SYMBOLIZER_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(UNIT_MAIN) $(BUILD)/test/symbolizer.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SYMBOLIZER_LIBS) $(CHECK_LIBS)

$(AGENT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(UNIT_MAIN) $(BUILD)/test/agent.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fno-lto -o $@ $^ $(AGENT_LIBS) $(CHECK_LIBS)

include $(wildcard test/fuzz/build.mk)
