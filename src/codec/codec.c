#include "codec/codec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_CODECS = 32,
    LIST_BYTES = 16 * MAX_CODECS,
};

DECLARE_REGISTRY(ncv_codecs, Codec);

const Codec *all_codecs[MAX_CODECS + 1];
const char *writable_format_names[MAX_CODECS + 1];
static char writable_list[LIST_BYTES], readable_list[LIST_BYTES];

static int compare_ranks(const void *a, const void *b) {
    return (*(const Codec *const *)a)->rank - (*(const Codec *const *)b)->rank;
}

static void join(const char *const *words, const char *last_link, char list[LIST_BYTES]) {
    for (size_t i = 0, used = 0; words[i]; i++, used = strlen(list))
        snprintf(list + used, LIST_BYTES - used, "%s%s",
                 i == 0         ? ""
                 : words[i + 1] ? ", "
                                : last_link,
                 words[i]);
}

// This runs before main, because constant option tables point at the format names.
__attribute__((constructor)) static void gather_codecs(void) {
    size_t count = min_size(REGISTRY_COUNT(ncv_codecs), MAX_CODECS), writable = 0;
    const char *titles[MAX_CODECS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        all_codecs[i] = REGISTRY_ITEMS(ncv_codecs)[i];
    qsort(all_codecs, count, sizeof(const Codec *), compare_ranks);
    for (size_t i = 0; i < count; i++) {
        titles[i] = all_codecs[i]->title;
        if (codec_is_writable(all_codecs[i]))
            writable_format_names[writable++] = all_codecs[i]->name;
    }
    join(writable_format_names, " or ", writable_list);
    join(titles, " and ", readable_list);
}

const Codec *codec_for_extension(const char *extension) {
    for (const Codec **codec = all_codecs; *codec; codec++) {
        if (strcasecmp(extension, (*codec)->name) == 0)
            return *codec;
        for (const char *const *other = (*codec)->other_extensions; other && *other; other++)
            if (strcasecmp(extension, *other) == 0)
                return *codec;
    }
    return NULL;
}

const char *list_of_writable_formats(void) {
    return writable_list;
}

const char *list_of_readable_formats(void) {
    return readable_list;
}
