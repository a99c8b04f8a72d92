# `make fuzz FUZZ_SECONDS=600` runs libFuzzer on each parser for that long, in a build of its own.
# The corpus stays in that build for the next run, and so does any input that fails.
FUZZ_SECONDS ?= 30
FUZZERS ?= $(patsubst test/fuzz/fuzz_%.c,%,$(wildcard test/fuzz/fuzz_*.c))
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
PYTHON_LINES_SOURCES := $(addprefix agent/,interpreters/python/lines.c interpreters/python/objects.c \
                          os/calls.c os/peek.c os/readable.c seccomp/table.c \
                          arch/$(ARCH)/thread_pointer.c)

.PHONY: fuzz fuzzers
fuzz: $(addprefix fuzz-,$(FUZZERS))

fuzzers: $(BUILD)/sampler
	+$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_FLAGS)' LDFLAGS= \
	    $(addprefix $(FUZZ_BUILD)/fuzz_,$(FUZZERS))
	@mkdir -p $(FUZZ_BUILD)/root $(FUZZ_BUILD)/maps/tmp
	TEST_BUILD=$(abspath $(BUILD)) PYTHONPATH=test/e2e/support python3 test/fuzz/seeds.py $(FUZZ_BUILD)/corpus

fuzz-%: fuzzers
	cd $(FUZZ_BUILD) && ./fuzz_$* -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=30 \
	    -malloc_limit_mb=256 -close_fd_mask=2 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
	    corpus/$* >$*.log 2>&1 || { cat $*.log; false; }
	@echo "$*: no finding in $$(sed -n 's/.*executed_units: //p' $(FUZZ_BUILD)/$*.log) inputs"

$(BUILD)/fuzz_python_lines: test/fuzz/fuzz_python_lines.c $(PYTHON_LINES_SOURCES)
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^

$(BUILD)/fuzz_%: test/fuzz/fuzz_%.c $(SYMBOLIZER_OBJECTS)
	$(CC) $(SYMBOLIZER_FLAGS) $(CPPFLAGS) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ \
	    $(SYMBOLIZER_LIBS)
