// The instructions of test_walk.c.
#define NOP "\x90"
#define STUB "\xff\x25\x11\x11"
#define PADDED_STUB "\xf3\x0f\x1e\xfa\xf2\xff\x25"
#define PROLOGUE "\x55\x48\x89\xe5"
#define RETURN "\xc3"
