// Functions for synthesised dumps to point at. It is never run.
volatile int stock_lock;

static inline __attribute__((always_inline)) void checksum(void)
{
    __asm__ volatile(".globl in_checksum\nin_checksum: nop");
}

#define FUNCTION(name, body)                  \
    void name(void);                          \
    __attribute__((noinline)) void name(void) \
    {                                         \
        stock_lock += __LINE__;               \
        body;                                 \
    }

#line 100
FUNCTION(parse, checksum())
FUNCTION(render, )
FUNCTION(walk, )
FUNCTION(serve, )
FUNCTION(worker, )
FUNCTION(collect, )

int main(void)
{
    return stock_lock;
}

#ifdef ODD_FILE_NAME
#line 7 ODD_FILE_NAME
FUNCTION(in_odd_file, )
#endif
