#include "base/thread.h"

#include <locale.h>
#include <stdlib.h>

#include "base/log.h"

typedef struct {
    void (*run)(void *argument);
    void *argument;
    LogHandler log;
    locale_t locale;
} ThreadStart;

static void *begin(void *context) {
    ThreadStart start = *(ThreadStart *)context;
    free(context);
    log_set_handler(start.log);
    uselocale(start.locale);
    start.run(start.argument);
    return NULL;
}

bool thread_start(pthread_t *thread, void (*run)(void *argument), void *argument) {
    ThreadStart *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = (ThreadStart){
        .run = run, .argument = argument, .log = log_handler(), .locale = uselocale(NULL)};
    if (pthread_create(thread, NULL, begin, start) == 0)
        return true;
    free(start);
    return false;
}
