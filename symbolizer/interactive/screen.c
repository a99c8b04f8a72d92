#include "interactive/screen.h"

#include "base/terminal.h"
#include "base/text.h"
#include "interactive/terminfo.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

// The alternate screen, no cursor, and no wrapping while a resize is on its way to us.
static const char *const ENTER[] = {"smcup", "civis", "rmam", "smkx"};
static const char *const LEAVE[] = {"sgr0", "rmkx", "smam", "cnorm", "rmcup"};

static const int FATAL_SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                    SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
                                    SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL};

static struct {
    volatile sig_atomic_t is_open, is_entered, has_keyboard;
    struct termios original;
    struct buffer enter, leave; // made beforehand, for the signal handlers
    struct sigaction previous[NSIG];
    sigset_t handled, original_mask;
    char keys[64];
    size_t key_count;
} screen;

static void write_all(const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(STDOUT_FILENO, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        bytes += written;
        size -= (size_t)written;
    }
}

// Signal-safe, like leave(). In the background, tcdrain() stops us until we are in the foreground,
// so that the settings saved are never those of the shell's line editor.
static void enter(void)
{
    tcdrain(STDOUT_FILENO);
    if (!screen.is_entered) {
        screen.has_keyboard = tcgetattr(STDIN_FILENO, &screen.original) == 0;
        screen.is_entered = true;
        write_all(screen.enter.data, screen.enter.size);
    }
    if (screen.has_keyboard) {
        struct termios raw = screen.original;
        raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        raw.c_cc[VMIN] = 1;
        raw.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
}

static void leave(void)
{
    if (!screen.is_entered)
        return;
    write_all(screen.leave.data, screen.leave.size);
    if (screen.has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &screen.original);
    screen.is_entered = false;
}

// Has the signal do what it would have done without us. Returns only if that was to stop.
static void pass_on(int signal_number)
{
    struct sigaction ours;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigaction(signal_number, &screen.previous[signal_number], &ours);
    raise(signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigaction(signal_number, &ours, NULL);
}

static void on_fatal_signal(int signal_number)
{
    leave();
    pass_on(signal_number);
}

static void on_stop(int signal_number)
{
    int saved_errno = errno;
    leave();
    pass_on(signal_number);
    // SIGCONT takes the terminal again. None comes in an orphaned group, which is never stopped.
    raise(SIGCONT);
    errno = saved_errno;
}

static void on_continue(int signal_number)
{
    (void)signal_number;
    int saved_errno = errno;
    enter();
    errno = saved_errno;
}

// Being delivered is enough: it interrupts screen_wait().
static void on_resize(int signal_number)
{
    (void)signal_number;
}

static void handle(int signal_number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(signal_number, NULL, &screen.previous[signal_number]);
    if (screen.previous[signal_number].sa_handler == SIG_IGN)
        return;
    sigaction(signal_number, &action, NULL);
    sigaddset(&screen.handled, signal_number);
}

bool screen_is_possible(void)
{
    return terminal_is_capable(stdout) && terminfo_load();
}

void screen_open(void)
{
    for (size_t i = 0; i < COUNT_OF(ENTER); i++)
        terminfo_append(&screen.enter, ENTER[i]);
    for (size_t i = 0; i < COUNT_OF(LEAVE); i++)
        terminfo_append(&screen.leave, LEAVE[i]);
    fflush(stdout);
    sigemptyset(&screen.handled);
    for (size_t i = 0; i < COUNT_OF(FATAL_SIGNALS); i++)
        handle(FATAL_SIGNALS[i], on_fatal_signal);
    handle(SIGTSTP, on_stop);
    handle(SIGCONT, on_continue);
    handle(SIGWINCH, on_resize);

    // These two arrive only within screen_wait(), so that each is followed by a new picture.
    sigset_t deferred;
    sigemptyset(&deferred);
    sigaddset(&deferred, SIGCONT);
    sigaddset(&deferred, SIGWINCH);
    sigprocmask(SIG_BLOCK, &deferred, &screen.original_mask);

    atexit(screen_close);
    screen.is_open = true;
    enter();
}

void screen_close(void)
{
    if (!screen.is_open)
        return;
    screen.is_open = false;
    leave();
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        if (sigismember(&screen.handled, signal_number) == 1)
            sigaction(signal_number, &screen.previous[signal_number], NULL);
    sigprocmask(SIG_SETMASK, &screen.original_mask, NULL);
}

static void write_rows(const char *text, size_t first, size_t end)
{
    struct buffer picture = {0};
    for (size_t row = first; row < end; row++) {
        size_t length = strcspn(text, "\n");
        terminfo_append_move(&picture, (unsigned)row);
        terminfo_append(&picture, "el");
        buffer_append(&picture, text, length);
        text += length + (text[length] == '\n');
    }
    // Between Ctrl-Z and the next screen_wait(), the terminal is the shell's.
    if (screen.is_entered)
        write_all(picture.data, picture.size);
    buffer_free(&picture);
}

void screen_show(void (*draw)(void *context, struct canvas *canvas), void *context)
{
    struct canvas canvas = canvas_for(stdout);
    char *text = canvas_capture(&canvas, draw, context);
    write_rows(text, 0, canvas.rows);
    free(text);
}

void screen_show_notice(const char *text)
{
    struct canvas canvas = canvas_for(stdout);
    struct buffer safe = {0};
    text_append_fitted(&safe, text, canvas.columns);
    write_rows(buffer_text(&safe), canvas.rows - 1, canvas.rows);
    buffer_free(&safe);
}

void screen_draw_keys(struct canvas *canvas, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    while (canvas->rows_used + 1 < canvas->rows)
        canvas_blank_line(canvas);
    canvas_line(canvas, STYLE_FAINT, "%s", buffer_text(&text));
    buffer_free(&text);
}

// Arrows with modifiers, and keys that terminfo does not list, follow the usual pattern.
size_t screen_decode_key(const char *bytes, size_t size, int *ret)
{
    static const struct {
        const char *capability;
        int key;
    } keys[] = {
        {"kcuu1", SCREEN_KEY_UP},    {"kcud1", SCREEN_KEY_DOWN},  {"kcub1", SCREEN_KEY_LEFT},
        {"kcuf1", SCREEN_KEY_RIGHT}, {"kpp", SCREEN_KEY_PAGE_UP}, {"knp", SCREEN_KEY_PAGE_DOWN},
        {"khome", SCREEN_KEY_HOME},  {"kend", SCREEN_KEY_END},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *sent = terminfo_key(keys[i].capability);
        if (sent && strlen(sent) > 1 && strlen(sent) <= size &&
            memcmp(bytes, sent, strlen(sent)) == 0) {
            *ret = keys[i].key;
            return strlen(sent);
        }
    }
    if (size < 3 || bytes[0] != '\033' || (bytes[1] != '[' && bytes[1] != 'O')) {
        *ret = (unsigned char)bytes[0];
        return 1;
    }
    size_t last = 2;
    while (last + 1 < size && bytes[last] < '@')
        last++;
    static const int arrows[] = {SCREEN_KEY_UP, SCREEN_KEY_DOWN, SCREEN_KEY_RIGHT, SCREEN_KEY_LEFT};
    *ret = bytes[last] >= 'A' && bytes[last] <= 'D' ? arrows[bytes[last] - 'A'] : SCREEN_KEY_OTHER;
    return last + 1;
}

static int take_key(void)
{
    int key;
    size_t taken = screen_decode_key(screen.keys, screen.key_count, &key);
    screen.key_count -= taken;
    memmove(screen.keys, screen.keys + taken, screen.key_count);
    return key;
}

int screen_wait(unsigned milliseconds)
{
    if (screen.key_count)
        return take_key();
    struct pollfd ends[] = {
        {.fd = screen.has_keyboard ? STDIN_FILENO : -1, .events = POLLIN},
        {.fd = STDOUT_FILENO},
    };
    struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    int ready = ppoll(ends, 2, &timeout, &screen.original_mask);
    if (ready == 0)
        return SCREEN_TIMEOUT;
    if (ready < 0)
        return errno == EINTR ? SCREEN_REDRAW : SCREEN_CLOSED;
    ssize_t size = ends[1].revents ? 0 : read(STDIN_FILENO, screen.keys, sizeof screen.keys);
    if (size <= 0)
        return SCREEN_CLOSED;
    screen.key_count = (size_t)size;
    return take_key();
}
