# libsampler.so. It links against libc alone, and maps libunwind for itself at run time.
AGENT_SOURCES := $(filter-out agent/arch/%,$(call sources_in,agent)) \
                 $(call sources_in,agent/arch/$(ARCH))
AGENT_OBJECTS := $(patsubst %,$(BUILD)/obj/pic/%.o,$(basename $(AGENT_SOURCES)))
# What a unit test can link without being interposed itself.
AGENT_CORE_OBJECTS := $(filter-out $(addprefix $(BUILD)/obj/pic/agent/,interpose/% os/strings.o), \
                                   $(AGENT_OBJECTS))

LIBUNWIND_DIRECTORY ?= $(patsubst $(SYSROOT)/%,/%, \
                         $(shell $(PKG_CONFIG) --variable=libdir libunwind-generic 2>/dev/null))
AGENT_INCLUDES := -Iagent/include $(shell $(PKG_CONFIG) --cflags libunwind-generic 2>/dev/null) \
                  $(if $(LIBUNWIND_DIRECTORY),-DLIBUNWIND_DIRECTORY='"$(LIBUNWIND_DIRECTORY)"')

-include agent/arch/$(ARCH)/build.mk

# The handler runs with cold caches and predictors, so every call that is inlined counts. The objects
# keep their machine code too, for the tests.
WHOLE_PROGRAM := -flto=auto -ffat-lto-objects $(ARCH_TUNING)
WHOLE_PROGRAM := $(shell $(CC) -Werror $(WHOLE_PROGRAM) -S -x c -o /dev/null /dev/null 2>/dev/null \
                   && echo $(WHOLE_PROGRAM) || echo -fno-lto)

# These follow CFLAGS, since the agent is not correct without them: exceptions and cancellation
# unwind through its wrappers, and fortified calls would leave its own string functions for libc's.
AGENT_FLAGS := -fPIC -fvisibility=hidden -fno-strict-aliasing -fasynchronous-unwind-tables \
               -fno-semantic-interposition -fno-plt -U_FORTIFY_SOURCE $(ARCH_FLAGS) $(WHOLE_PROGRAM)
# Or the compiler would turn these functions into calls to themselves.
$(BUILD)/obj/pic/agent/os/strings.o: AGENT_FLAGS += -fno-builtin -fno-lto

all: $(BUILD)/libsampler.so

# Binding everything at load keeps the loader out of the handler. The sorting is for BULKY.
$(BUILD)/libsampler.so: $(AGENT_OBJECTS) agent/arch/$(ARCH)/versions.map
	$(CC) $(CFLAGS) $(LDFLAGS) $(WHOLE_PROGRAM) -shared -Wl,-soname,libsampler.so \
	    -Wl,-z,now,-z,nodelete,-Bsymbolic-functions,--hash-style=gnu,--sort-section=name \
	    -Wl,--version-script=$(lastword $^) -o $@ $(AGENT_OBJECTS)

$(BUILD)/obj/pic/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(AGENT_INCLUDES) $(CPPFLAGS) $(CFLAGS) $(AGENT_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/pic/%.o: %.S
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
