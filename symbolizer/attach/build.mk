# dlopen() finds libunwind for a process that has none.
SYMBOLIZER_LIBS += -ldl
