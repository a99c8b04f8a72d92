# Builds the programs that the guides profile.
CFLAGS = -O2 -g -pthread
PROGRAMS = bank deadlock gallery prices server word_count

all: $(PROGRAMS) toy/toy

# sampler.h is installed with Sampler, and a checkout has it in agent/include.
toy/toy: $(wildcard toy/*.c)
	$(CC) $(CFLAGS) -I../../agent/include $^ -o $@

clean:
	$(RM) $(PROGRAMS) toy/toy

.PHONY: all clean
