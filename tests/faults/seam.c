#include "seam.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *chosen_kind, *_Atomic first_failed = "-";
static size_t chosen_call;
static bool persists;
static atomic_size_t calls;
static atomic_long held[HELD_KINDS];
static FILE *log_file;

// Libraries are set up by now, so only what the tool itself brings about is counted.
__attribute__((constructor)) static void arm(void) {
    static char kind[16];
    const char *fault = getenv("NCVTOOL_FAULT"), *log_path = getenv("NCVTOOL_FAULT_LOG");
    if (!fault || !log_path || !(log_file = fopen(log_path, "we")))
        return;
    setvbuf(log_file, NULL, _IONBF, 0);
    size_t length = strcspn(fault, " ");
    snprintf(kind, sizeof kind, "%.*s", (int)length, fault);
    char *end;
    chosen_call = strtoul(fault + length, &end, 10);
    persists = *end == '+';
    chosen_kind = kind;
}

__attribute__((destructor)) static void write_log(void) {
    chosen_kind = NULL;
    if (log_file)
        fprintf(log_file, "%zu %s %ld %ld %ld\n", calls, first_failed, held[HELD_PAGES],
                held[HELD_DESCRIPTORS], held[HELD_GPU_OBJECTS]);
}

WRAP(_exit, _Noreturn void, int status) {
    write_log();
    __real__exit(status);
}

// The sanitizer allocates before it is ready to check anything.
__attribute__((no_sanitize("address"))) bool fault_strikes(const char *kind, const char *call) {
    if (!chosen_kind || strcmp(kind, chosen_kind) != 0)
        return false;
    size_t number = ++calls;
    if (number == chosen_call)
        first_failed = call;
    return number == chosen_call || (persists && number > chosen_call);
}

void note_held(Held what, long change) {
    held[what] += change;
}
