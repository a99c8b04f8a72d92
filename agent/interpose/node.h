// Hears from node's V8 where it puts each function, by listening to what it writes to its perf map.
// With SAMPLER_RUNTIME_OPTIONS, also has node write one, which then never reaches the disk.
#ifndef INTERPOSE_NODE_H
#define INTERPOSE_NODE_H

// Normal context, at start-up. Does nothing in other programs.
void node_redirect(void);

#endif
