#include "cli/console.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/text.h"

#define ERASE_LINE "\r\033[K"

enum {
    FIRST_PROGRESS_MS = 500,
    PROGRESS_INTERVAL_MS = 100,
};

static struct {
    pthread_mutex_t lock;
    LogLevel most_shown;
    bool is_terminal, shows_progress;
    double next_progress_ms;
    atomic_bool logged_an_error;
} console = {.lock = PTHREAD_MUTEX_INITIALIZER, .next_progress_ms = FIRST_PROGRESS_MS};

static void erase_progress(void) {
    if (console.shows_progress)
        fputs(ERASE_LINE, stderr);
    console.shows_progress = false;
}

static void write_message(LogLevel level, const char *file, const char *text, FILE *out) {
    if (level > console.most_shown)
        return;
    fputs("ncvtool: ", out);
    if (file) {
        put_escaped(file, false, out);
        fputs(": ", out);
    }
    fputs(level == LOG_WARNING ? "warning: " : "", out);
    put_escaped(text, false, out);
    fputc('\n', out);
}

static void handle_log(void *context, LogLevel level, const char *file, const char *message) {
    (void)context;
    if (level == LOG_ERROR)
        console.logged_an_error = true;
    pthread_mutex_lock(&console.lock);
    erase_progress();
    write_message(level, file, message, stderr);
    pthread_mutex_unlock(&console.lock);
}

LogHandler console_open(LogLevel most_shown) {
    console.most_shown = most_shown;
    console.is_terminal = isatty(STDERR_FILENO);
    // Lines are written whole, so that shards that share a log do not garble each other's messages.
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    return (LogHandler){.handle = handle_log};
}

void write_report(const Report *report, const char *file, FILE *out) {
    for (size_t i = 0; i < report->warning_count; i++)
        write_message(LOG_WARNING, file, report->warnings[i], out);
    if (failed(report))
        write_message(LOG_ERROR, report->names_its_file ? NULL : file, report->cause, out);
}

void console_print(const char *text, size_t length, FILE *out) {
    if (length == 0)
        return;
    pthread_mutex_lock(&console.lock);
    if (out == stderr || (console.shows_progress && isatty(STDOUT_FILENO))) {
        erase_progress();
        fflush(stderr);
    }
    fwrite(text, 1, length, out);
    pthread_mutex_unlock(&console.lock);
}

// Without `total`, it shows a percentage.
static void show_progress(double share, size_t done, size_t total, double elapsed_ms) {
    if (!console.is_terminal || console.most_shown < LOG_NOTICE || share >= 1)
        return;
    pthread_mutex_lock(&console.lock);
    if (elapsed_ms >= console.next_progress_ms ||
        (elapsed_ms >= FIRST_PROGRESS_MS && !console.shows_progress)) {
        size_t seconds_left = (size_t)(elapsed_ms / 1000 * (1 - share) / share) + 1;
        if (total)
            fprintf(stderr, ERASE_LINE "%zu/%zu images, %.1f/s", done, total,
                    1000 * (double)done / elapsed_ms);
        else
            fprintf(stderr, ERASE_LINE "%d%%", (int)(100 * share));
        fprintf(stderr, ", %zu:%02zu left", seconds_left / 60, seconds_left % 60);
        fflush(stderr);
        console.shows_progress = true;
        console.next_progress_ms = elapsed_ms + PROGRESS_INTERVAL_MS;
    }
    pthread_mutex_unlock(&console.lock);
}

void console_show_progress(size_t done, size_t total, double elapsed_ms) {
    show_progress((double)done / (double)total, done, total, elapsed_ms);
}

void console_show_share(double share, double elapsed_ms) {
    show_progress(share, 0, 0, elapsed_ms);
}

void console_hide_progress(void) {
    pthread_mutex_lock(&console.lock);
    erase_progress();
    fflush(stderr);
    pthread_mutex_unlock(&console.lock);
}

bool console_logged_an_error(void) {
    return console.logged_an_error;
}
