// Functions and globals for synthesised dumps to point at. It is never run.
volatile int global_lock, other_lock;

#define FUNCTION(name)                        \
    void name(void);                          \
    __attribute__((noinline)) void name(void) \
    {                                         \
        global_lock += __LINE__;              \
    }

FUNCTION(leaf)
FUNCTION(other_leaf)
FUNCTION(caller)
FUNCTION(worker)
FUNCTION(callback)
FUNCTION(enqueue)

int main(void)
{
    return other_lock;
}
