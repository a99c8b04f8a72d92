// The exec calls for a host that makes them through syscall(). Signal-safe, and safe in a vfork
// child. They take the call's arguments, and return as syscall() does.
#ifndef INTERPOSE_EXEC_H
#define INTERPOSE_EXEC_H

long raw_execve(const long *arguments);
long raw_execveat(const long *arguments);

#endif
