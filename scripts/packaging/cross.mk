# A build for another CPU gets a folder of its own. It links against the libraries under SYSROOT,
# by default those that scripts/arm64 has unpacked, or else against this machine's multiarch ones.
ifneq ($(filter-out $(shell uname -m),$(ARCH)),)
IS_CROSS := 1
BUILD ?= build/$(ARCH)
ARM64_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sampler/arm64
SYSROOT ?= $(if $(and $(filter aarch64,$(ARCH)),$(wildcard $(ARM64_CACHE)/root.done)),$(ARM64_CACHE)/root)
LIBRARY_FOLDER := $(SYSROOT)/usr/lib/$(ARCH)-linux-gnu
SYSROOT_FLAGS := $(if $(SYSROOT),--sysroot=$(SYSROOT))
override CPPFLAGS += $(SYSROOT_FLAGS)
CROSS_LDFLAGS := $(SYSROOT_FLAGS) -L$(LIBRARY_FOLDER) -Wl,-rpath-link,$(LIBRARY_FOLDER)
override LDFLAGS += $(CROSS_LDFLAGS)
PKG_CONFIG := env PKG_CONFIG_LIBDIR=$(LIBRARY_FOLDER)/pkgconfig PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
              $(PKG_CONFIG)
endif
