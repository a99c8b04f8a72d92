#include "base/progress.h"

#include "base/clock.h"
#include "base/terminal.h"
#include "base/text.h"

#include <unistd.h>

#define FIRST_DELAY_NS (500 * NS_PER_MS)
#define REDRAW_INTERVAL_NS (100 * NS_PER_MS)
#define ERASE_TO_LINE_END "\033[K"
#define TO_LAST_LINE "\033[9999H"

static uint64_t next_draw_ns;
static bool is_disabled, is_shown, is_screen_taken;

static void draw(const char *activity, uint64_t done, uint64_t total)
{
    struct buffer text = {0}, fitted = {0};
    buffer_printf(&text, "sampler: %s", activity);
    if (total)
        buffer_printf(&text, " %.0f%%", 100 * share_of(done < total ? done : total, total));
    text_append_fitted(&fitted, text.data, terminal_columns(stderr, 80) - 1);
    fprintf(stderr, "\r%s" ERASE_TO_LINE_END, buffer_text(&fitted));
    is_shown = true;
    buffer_free(&text);
    buffer_free(&fitted);
}

void progress_update(const char *activity, uint64_t done, uint64_t total)
{
    if (is_disabled)
        return;
    uint64_t now = monotonic_now_ns();
    if (next_draw_ns == 0) {
        is_disabled = !terminal_is_capable(stderr);
        next_draw_ns = now + FIRST_DELAY_NS;
    } else if (now >= next_draw_ns) {
        next_draw_ns = now + REDRAW_INTERVAL_NS;
        if (tcgetpgrp(STDERR_FILENO) == getpgrp()) // a background job keeps quiet
            draw(activity, done, total);
    }
}

void progress_clear(void)
{
    if (is_shown)
        fputs("\r" ERASE_TO_LINE_END, stderr);
    is_shown = false;
}

bool progress_show_on_screen(const char *text)
{
    if (!is_screen_taken || !isatty(STDERR_FILENO))
        return false;
    fputs(TO_LAST_LINE, stderr);
    draw(text, 0, 0);
    is_shown = false;
    return true;
}

void progress_disable(void)
{
    progress_clear();
    is_disabled = is_screen_taken = true;
}
