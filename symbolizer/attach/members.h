// The processes of a recording: those that were named, and their children as the settings ask.
#ifndef ATTACH_MEMBERS_H
#define ATTACH_MEMBERS_H

#include "attach/births.h"
#include "attach/injector.h"
#include "attach/line.h"

enum member_state {
    MEMBER_DUE, // to be attached to, from `due_ns` on
    MEMBER_LOADING,
    MEMBER_RECORDED,
    MEMBER_LEFT_OUT, // but its children are still followed
};

struct member {
    pid_t pid;
    int directory; // in /proc: it stands for this process even if the id is given out again
    char label[48];
    bool is_named, was_running, was_recorded;
    enum member_state state;
    uint64_t due_ns;
    struct injector injector;
    struct line line;
    struct sink *sink;
};

struct members {
    ARRAY(struct member) list;
    struct births births;
};

// Refuses one that plainly cannot be attached to, or that another `sampler` has.
bool members_add_named(struct members *members, pid_t pid, struct error *err);
// Looks at the children that exist, and takes them or not. Returns how many it has left out.
size_t members_see_children(struct members *members, bool takes_them);
// Takes those that have been born since.
void members_follow(struct members *members, uint64_t due_ns);
// By the name that it has now.
void member_relabel(struct member *member);
bool member_is_alive(const struct member *member);
// Drops those that have ended and have nothing more to say.
void members_drop_ended(struct members *members);
void members_free(struct members *members);

#endif
