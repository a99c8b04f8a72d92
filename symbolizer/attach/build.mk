# dlopen() finds libunwind for a process that has none.
SYMBOLIZER_LIBS += -ldl
# Only a process of the same CPU can be attached to.
OTHER_CPUS := $(filter-out $(ARCH),$(patsubst symbolizer/attach/%/cpu.c,%,$(wildcard symbolizer/attach/*/cpu.c)))
SYMBOLIZER_OBJECTS := \
    $(filter-out $(foreach cpu,$(OTHER_CPUS),$(BUILD)/obj/symbolizer/attach/$(cpu)/%),$(SYMBOLIZER_OBJECTS))
