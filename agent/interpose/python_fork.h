// From 3.12, CPython counts its threads in /proc after each fork, and warns if there are several.
// The agent's helper thread steps aside for that count.
#ifndef INTERPOSE_PYTHON_FORK_H
#define INTERPOSE_PYTHON_FORK_H

// Normal context, whenever host_interpreter has changed.
void python_fork_redirect(void);

#endif
