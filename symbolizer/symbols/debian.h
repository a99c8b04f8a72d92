// Names the Debian package that has a binary's debug info, from dpkg's lists of installed files.
#ifndef SYMBOLS_DEBIAN_H
#define SYMBOLS_DEBIAN_H

// To be freed. NULL if no installed package has the file. `sysroot` may be NULL.
char *debian_debug_package(const char *path, const char *sysroot);

#endif
