// NCVTOOL_FUZZ_TARGET names the target, since the command line is libFuzzer's.
#include <err.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "target.h"

DECLARE_REGISTRY(ncv_fuzz_targets, Target);

static const Target *chosen;

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc, (void)argv;
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    const char *name = getenv("NCVTOOL_FUZZ_TARGET");
    for (size_t i = 0; name && i < REGISTRY_COUNT(ncv_fuzz_targets); i++)
        if (strcmp(REGISTRY_ITEMS(ncv_fuzz_targets)[i]->name, name) == 0)
            chosen = REGISTRY_ITEMS(ncv_fuzz_targets)[i];
    if (!chosen)
        errx(2, "NCVTOOL_FUZZ_TARGET names no target");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Report report = {0};
    chosen->run((Bytes){data, size}, &report);
    require(!failed(&report) || report.cause[0], "a failure has a cause");
    return 0;
}

void require(bool holds, const char *promise) {
    if (holds)
        return;
    warnx("broken promise: %s", promise);
    abort();
}

Lines lines_of(Bytes input) {
    Lines lines = {0};
    char *text = strndup((const char *)input.data, input.size), *rest = text;
    for (size_t i = 0; i < MAX_LINES; i++) {
        lines.count += rest != NULL;
        lines.at[i] = strdup(rest ? strsep(&rest, "\n") : "");
    }
    free(text);
    return lines;
}

void lines_release(Lines *lines) {
    for (size_t i = 0; i < MAX_LINES; i++)
        free(lines->at[i]);
}
