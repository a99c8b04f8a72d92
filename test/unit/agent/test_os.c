// The agent's stand-ins for libc.
#include "os/descriptors.h"
#include "os/next.h"
#include "os/peek.h"
#include "os/shelter.h"
#include "os/signals.h"
#include "os/text.h"
#include "unit.h"

#include <dlfcn.h>
#include <unistd.h>

TEST(formats_as_printf_does)
{
    char text[96];
    ck_assert(text_format(text, sizeof text, "%s %.*s %d %lu %lx %06lu %%", "a", 2, "bcd", -7, ~0UL,
                          0xbeefUL, 42UL));
    ck_assert_str_eq(text, "a bc -7 18446744073709551615 beef 000042 %");
}

TEST(cut_text_is_terminated_and_reported)
{
    char text[4];
    ck_assert(!text_format(text, sizeof text, "%s", "abcd"));
    ck_assert_str_eq(text, "abc");
}

TEST(peeking_stops_at_the_edge_of_readable_memory)
{
    page_init((size_t)getpagesize());
    char *page = sys_map(2 * page_size), text[16];
    uintptr_t edge = (uintptr_t)page + page_size, word;
    struct peek_window window = {0};
    sys(mprotect, edge, page_size, PROT_NONE);
    // NOLINTNEXTLINE(bugprone-not-null-terminated-result): the second string is cut on purpose.
    memcpy(page + page_size - 8, "last\0cut", 8);
    errno = EDOM;

    bool last_word = peek_word(&window, edge - 8, &word),
         across = peek_word(&window, edge - 4, &word);
    bool beyond = peek_word(&window, edge, &word), null = peek_word(&window, 8, &word);
    bool wild = peek(0xdeadbeefdeadbeef, &word, sizeof word);
    int error = errno;
    ck_assert(last_word && !across && !beyond && !null && !wild);
    ck_assert_int_eq(error, EDOM);
    ck_assert(peek_text(edge - 8, text, sizeof text));
    ck_assert_str_eq(text, "last");
    ck_assert(!peek_text(edge - 3, text, sizeof text));
}

// glob has an older version too.
TEST_LOOP(finds_what_dlsym_finds, 4)
{
    static const char *const names[] = {"execve", "glob", "wcschrnul", "no_such_function"};
    ck_assert_ptr_eq(next_definition(names[_i]).address, dlsym(RTLD_NEXT, names[_i]));
}

static void write_to(void *fd)
{
    *(int *)fd = (int)signals_quiet_write(*(int *)fd, "x", 1);
}

TEST(writing_to_a_closed_pipe_raises_nothing)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    shelter_run(write_to, &ends[1]);
    ck_assert_int_eq(ends[1], -EPIPE);
}

static void open_root(void *fd)
{
    *(int *)fd = sys_open("/", O_RDONLY);
}

static void open_unseen(void *fd)
{
    descriptors_run_unseen(open_root, fd);
}

TEST(a_threaded_host_sees_no_descriptor_of_ours)
{
    int lowest = dup(STDERR_FILENO), opened = -1;
    close(lowest);
    descriptors_set_shared(true);
    shelter_run(open_unseen, &opened);
    ck_assert_int_eq(opened, 0);
    ck_assert_int_eq(dup(STDERR_FILENO), lowest);
    ck_assert(!descriptors_are_private());
}

TEST(the_kept_descriptor_is_beyond_a_low_soft_limit)
{
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 256}), 0);
    ck_assert_int_ge(descriptors_copy_high(STDERR_FILENO), 64);
    ck_assert_uint_eq(sys_limit(RLIMIT_NOFILE).rlim_cur, 64);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
    ck_assert_int_eq(descriptors_copy_high(STDERR_FILENO), -1);
}
