// Finds places in the scene's call tree, for the panes that show it.
#ifndef INTERACTIVE_TREE_SEARCH_H
#define INTERACTIVE_TREE_SEARCH_H

#include "interactive/scene.h"

// The heaviest call of the chosen function, or else the heaviest root.
uint32_t tree_node_of_function(struct scene *scene);
// The heaviest node that the search finds, or the next lighter one than `after` unless that is 0,
// and then the heaviest again. 0 if there is none.
uint32_t tree_find(struct scene *scene, uint32_t after);

#endif
