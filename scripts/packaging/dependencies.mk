# Stops the build with the names of what is missing, rather than with a compiler's error.
# Each header that the build needs, and the Debian package that has it.
REQUIRED_HEADERS := stdio.h libc6-dev  elfutils/libdw.h libdw-dev  libelf.h libelf-dev \
                    libiberty/demangle.h libiberty-dev  libunwind.h libunwind-dev \
                    libdeflate.h libdeflate-dev  lzma.h liblzma-dev  zlib.h zlib1g-dev \
                    capstone/capstone.h libcapstone-dev  term.h libncurses-dev

ifneq ($(filter-out clean uninstall,$(or $(MAKECMDGOALS),all)),)
MISSING := $(if $(shell command -v $(firstword $(CC))),,$(firstword $(CC))) \
           $(if $(shell command -v $(firstword $(PKG_CONFIG))),,pkg-config) \
           $(shell printf '\043if !__has_include(<%s>)\n%s\n\043endif\n' $(REQUIRED_HEADERS) | \
                   $(CC) $(CPPFLAGS) $(CFLAGS) -E -P - 2>/dev/null)
# This machine's own headers may be found, though its libraries are for another CPU.
MISSING += $(if $(IS_CROSS),$(if $(wildcard $(LIBRARY_FOLDER)/libdw.so),,the libraries for $(ARCH)))
INSTALLER := $(if $(IS_CROSS),'scripts/arm64 true',scripts/demo)
ifneq ($(strip $(MISSING)),)
$(error Missing: $(strip $(MISSING)). On Debian or Ubuntu, $(INSTALLER) installs what is missing)
endif
endif
