# Builds the agent and the sampler command into $(BUILD). Each part lists its own rules.
VERSION := 1.1.0
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
include scripts/packaging/cross.mk
BUILD ?= build

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
            -Wformat=2 -Wundef -Wvla -Wpointer-arith -Wwrite-strings $(if $(WERROR),-Werror)
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DSAMPLER_VERSION='"$(VERSION)"' -Iagent $(WARNINGS)

sources_in = $(sort $(shell find $(1) -name '*.c' -o -name '*.S'))
# All that the agent and the symbolizer share: the encodings of dumps and of instructions, the
# settings, and the agent's system calls.
SHARED_SOURCES := $(call sources_in,agent/format agent/config agent/seccomp) \
                  $(wildcard agent/arch/*/encoding.c)

.PHONY: all clean
.DELETE_ON_ERROR:
all:

include scripts/packaging/dependencies.mk
include $(wildcard agent/build.mk symbolizer/build.mk test/build.mk)
include scripts/packaging/install.mk

# An agent and a command of different versions refuse each other.
$(AGENT_OBJECTS) $(SYMBOLIZER_OBJECTS) $(SYMBOLIZER_MAIN): Makefile

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
