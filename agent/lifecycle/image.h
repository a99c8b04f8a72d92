// Begins the record of a process image, after exec, after fork or on attaching. Signal-safe.
#ifndef LIFECYCLE_IMAGE_H
#define LIFECYCLE_IMAGE_H

#include <stdint.h>

// Works out what follows from process.config.
void image_adopt_settings(void);
// In shelter, under the store lock. `flags` are those of enum process_flag that only the caller
// knows. Without a name, the image has the calling thread's. It is not active yet.
void image_begin(uint64_t flags, const char *given_name);

#endif
