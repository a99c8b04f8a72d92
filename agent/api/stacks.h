// The API's samples on demand, as sampler.h describes them. Signal-safe.
#ifndef API_STACKS_H
#define API_STACKS_H

#define SAMPLER_AGENT_
#include "sampler.h"

int api_get_sample(struct sampler_sample *ret);
size_t api_get_stack_sample(const void *ucontext, enum sampler_entry_frame entry_frame,
                            void **frames, size_t limit, struct sampler_sample_info *info);
size_t api_count_frames(size_t skip, void *stop_function);
size_t api_collect_frames(struct sampler_frame *frames, size_t array_offset, size_t count,
                          size_t skip);
size_t api_async_extract(void **frames, size_t limit, void **function);

#endif
