// Writes a recording's selected samples as they were recorded, one line of JSON each. It reads the
// files a second time, so memory does not grow with the number of samples.
#ifndef INSPECT_SAMPLES_H
#define INSPECT_SAMPLES_H

#include "recording/contents.h"

// With no event selected, all are written. Stops at a write error, which stays in the stream.
void samples_write_json(struct recording *recording, bool with_frees, FILE *out);

#endif
