// One spelling for a file, however a unit's include path or a link led to it.
#ifndef SYMBOLS_PATHS_H
#define SYMBOLS_PATHS_H

// Drops ".", repeated slashes and "dir/..", without looking at any file. The caller frees it.
char *path_tidy(const char *path);
// The same, unless only the untidy path leads to a file, because "dir" is a symbolic link.
char *path_tidy_source(const char *path);
// `path` under `root`, with its links followed as if that were /. The caller frees it.
char *path_within(const char *root, const char *path);

#endif
