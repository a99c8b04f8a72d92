// Follows the threads that the host creates.
#ifndef INTERPOSE_THREADS_H
#define INTERPOSE_THREADS_H

// Normal context, at start-up. Also catches callers that go straight to libc, as a library loaded
// with RTLD_DEEPBIND does. If one of those made the first thread, glibc would take back the signal
// unnoticed.
void threads_redirect(void);

#endif
