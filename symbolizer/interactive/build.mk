# terminfo, from ncurses, knows how to drive each terminal.
SYMBOLIZER_LIBS += -ltinfo
