// What a timer was set to before posix_timer_suspend(). A zeroed one stands for no break.
#ifndef TIMER_TIMER_BREAK_H
#define TIMER_TIMER_BREAK_H

#include <time.h>

struct timer_break {
    int id;
    struct itimerspec setting;
};

#endif
