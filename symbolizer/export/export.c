#include "export/export.h"

const char *export_title(const struct export_request *request)
{
    const struct profile *profile = request->profiles[0];
    return request->with_command_line ? profile->command_line : profile->program;
}

const char *export_group_value(const struct profile *profile, const struct profile_row *row,
                               enum export_group group)
{
    const struct profile_thread *thread = &profile->threads.items[row->thread];
    switch (group) {
    case GROUP_PROCESS:
        return profile->processes.items[thread->process].label;
    case GROUP_THREAD:
        return thread->label;
    case GROUP_TAG:
        return profile->names.items[row->tag];
    case GROUP_VM_TAG:
        return profile->names.items[row->vm_tag];
    case GROUP_STATE:
        return sample_state_name(row->state);
    default:
        return profile->names.items[row->details[0]];
    }
}

void export_build_tree(struct call_tree *tree, const struct export_request *request,
                       enum call_key key)
{
    const struct profile *profile = request->profiles[0];
    call_tree_init(tree, profile, (struct call_tree_options){.key = key});
    uint32_t *parents = request->groups ? mem_alloc(profile->rows.count, sizeof *parents) : NULL;
    for (enum export_group group = 0; group < GROUP_COUNT; group++)
        for (size_t i = 0; request->groups & 1U << group && i < profile->rows.count; i++) {
            const char *value = export_group_value(profile, &profile->rows.items[i], group);
            parents[i] = call_tree_add_heading(tree, parents[i], *value ? value : "none");
        }
    call_tree_add_rows(tree, parents);
    call_tree_finish(tree, CALL_ORDER_NAME);
    free(parents);
}
