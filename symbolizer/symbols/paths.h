// One spelling for a source file, however each unit's include path led to it.
#ifndef SYMBOLS_PATHS_H
#define SYMBOLS_PATHS_H

// Drops ".", repeated slashes and "dir/..", without looking at any file. The caller frees it.
char *path_tidy(const char *path);
// The same, unless only the untidy path leads to a file, because "dir" is a symbolic link.
char *path_tidy_source(const char *path);

#endif
