#include "recording/selection.h"

void selection_free(struct selection *selection)
{
    array_free(&selection->pids);
    array_free(&selection->threads);
    array_free(&selection->tags);
    array_free(&selection->vm_tags);
    array_free(&selection->focus);
    array_free(&selection->ignore);
    array_free(&selection->debug_dirs);
}
