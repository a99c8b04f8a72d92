#include "os/loan.h"

#include "os/syscall.h"

bool loans_are_possible(pid_t tid)
{
    struct robust_list_head *head = NULL;
    size_t size;
    return sys(get_robust_list, 0, &head, &size) == 0 && !head && tid == sys(getpid);
}

void loans_watch(struct robust_list_head *head, struct loan *first, struct loan *last)
{
    *head = (struct robust_list_head){.list = {first ? &first->link : &last->link},
                                      .futex_offset = offsetof(struct loan, holder)};
    if (first)
        first->link.next = &last->link;
    last->link.next = &head->list;
    sys(set_robust_list, head, sizeof *head);
}

void loans_stop_watching(void)
{
    sys(set_robust_list, NULL, sizeof(struct robust_list_head));
}
