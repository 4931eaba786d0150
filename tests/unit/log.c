#include <stdio.h>

#include "base/log.h"
#include "harness/test.h"

typedef struct {
    size_t calls;
    LogLevel level;
    const char *file;
    char message[64];
} Heard;

static void remember(void *context, LogLevel level, const char *file, const char *message) {
    Heard *heard = context;
    heard->calls++;
    heard->level = level;
    heard->file = file;
    snprintf(heard->message, sizeof heard->message, "%s", message);
}

TEST(log_goes_to_the_newest_handler) {
    Heard first = {0}, second = {0};
    log_set_handler((LogHandler){remember, &first});
    log_message(LOG_WARNING, "%d of %s", 3, "100%s");
    log_set_handler((LogHandler){remember, &second});
    log_about(LOG_DETAIL, "a.png", "later");
    log_set_handler((LogHandler){0});
    log_message(LOG_ERROR, "discarded");

    CHECK(first.calls == 1 && first.level == LOG_WARNING);
    CHECK(strcmp(first.message, "3 of 100%s") == 0);
    CHECK(second.calls == 1 && second.level == LOG_DETAIL);
    CHECK(!first.file && strcmp(second.file, "a.png") == 0);
    CHECK(strcmp(second.message, "later") == 0);
}
