# `make fuzz FUZZ_SECONDS=600` runs libFuzzer on the dump reader, in a build of its own. The corpus
# stays in that build for the next run, and so does any input that fails.
FUZZ_SECONDS ?= 30
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all

.PHONY: fuzz
fuzz: $(BUILD)/sampler
	+$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_FLAGS)' LDFLAGS= $(FUZZ_BUILD)/fuzz_reader
	@mkdir -p $(FUZZ_BUILD)/corpus $(FUZZ_BUILD)/root
	TEST_BUILD=$(abspath $(BUILD)) PYTHONPATH=test/e2e/support python3 test/fuzz/seeds.py $(FUZZ_BUILD)/corpus
	cd $(FUZZ_BUILD) && ./fuzz_reader -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=30 \
	    -malloc_limit_mb=256 -close_fd_mask=2 -verbosity=0 -print_funcs=0 -print_final_stats=1 corpus

$(BUILD)/fuzz_reader: test/fuzz/fuzz_reader.c $(SYMBOLIZER_OBJECTS)
	$(CC) $(SYMBOLIZER_FLAGS) $(CPPFLAGS) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ \
	    $(SYMBOLIZER_LIBS)
