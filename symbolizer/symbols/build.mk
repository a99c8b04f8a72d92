# liblzma reads MiniDebugInfo. libdeflate inflates debug sections three times as fast as libdw does.
SYMBOLIZER_LIBS += -llzma -ldeflate
# Capstone gives the text of instructions.
SYMBOLIZER_LIBS += -lcapstone
