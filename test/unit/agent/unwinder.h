#ifndef UNWINDER_H
#define UNWINDER_H

// Readies the module table and libunwind for this process.
void unwinder_set_up(void);

#endif
