// Times the waits for pthread and C11 locks, and sees who releases them. A lock that is free is
// taken by one try. The wrappers are not exported, so a run that does not record locks pays nothing
// for them.
#ifndef INTERPOSE_LOCKS_H
#define INTERPOSE_LOCKS_H

// Normal context, at start-up. Points the present and future users of the locks to the agent.
void locks_redirect(void);

#endif
