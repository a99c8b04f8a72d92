// The process's thread pool.
#ifndef POOL_H
#define POOL_H

void pool_start(void);
// Any thread may submit work, the pool's own included.
void pool_submit(void (*work)(const void *), const void *argument);
// Waits for all work, and ends the threads.
void pool_finish(void);

#endif
