// Puts in place the wrappers that are not exported, as the settings ask for. Normal context.
#ifndef INTERPOSE_REDIRECT_H
#define INTERPOSE_REDIRECT_H

// For the events that are recorded, and for every library that is loaded now.
void redirect_all(void);
// For the libraries that have been loaded since.
void redirect_new_libraries(void);

#endif
