// With SAMPLER_RUNTIME_OPTIONS, has a JVM keep frame pointers, and asks it where it puts each
// method. The option goes in as the JVM is created, since it announces on standard error any that
// it takes from its environment.
#ifndef INTERPOSE_JVM_H
#define INTERPOSE_JVM_H

#include <link.h>

// Normal context. Looks at `first` and the libraries after it.
void jvm_redirect(const struct link_map *first);

#endif
