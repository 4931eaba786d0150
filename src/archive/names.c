#include "archive/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    MIN_HASH_LENGTH = 24,
};

static const char *ending_before(const char *path, const char *end) {
    static const char *const endings[] = {".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".zip"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t length = strlen(endings[i]);
        if ((size_t)(end - path) > length && strncasecmp(end - length, endings[i], length) == 0)
            return end - length;
    }
    return NULL;
}

const char *archive_ending(const char *path) {
    return ending_before(path, strchr(path, '\0'));
}

const char *slash_after_archive(const char *path) {
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        char archive[PATH_MAX];
        struct stat status;
        if (slash[1] && ending_before(path, slash) &&
            snprintf(archive, PATH_MAX, "%.*s", (int)(slash - path), path) < PATH_MAX &&
            stat(archive, &status) == 0 && !S_ISDIR(status.st_mode))
            return slash;
    }
    return NULL;
}

const char *end_of_key(const char *member) {
    return strchrnul(path_name(member), '.');
}

// A number with one letter, such as 2x or 3d, is a field.
static bool is_number_or_hash(const char *part, size_t length) {
    size_t digits = strspn(part, "0123456789");
    return length >= MIN_HASH_LENGTH ||
           (digits && !(digits + 1 == length && isalpha((unsigned char)part[digits])));
}

const char *end_of_numbered_key(const char *member) {
    const char *end = end_of_key(member);
    for (const char *dot = end, *next; *dot && (next = strchr(dot + 1, '.')); dot = next)
        if (is_number_or_hash(dot + 1, (size_t)(next - dot - 1)))
            end = next;
    return end;
}

bool has_field_among(const char *member, const char *fields) {
    for (const char *end; fields && *fields; fields = end + (*end == ',')) {
        end = strchrnul(fields, ',');
        fields += *fields == '.';
        size_t length = (size_t)(end - fields), own = strlen(member);
        if (length < own && member[own - length - 1] == '.' &&
            strncasecmp(member + own - length, fields, length) == 0)
            return true;
    }
    return false;
}

const char *relative_member_path(const char *member) {
    while (member[0] == '/' || (member[0] == '.' && member[1] == '/'))
        member++;
    return member;
}

void tidy_member_path(char *member) {
    char *end = member;
    for (const char *at = member; *at;)
        at = (*end++ = *at) == '/' ? relative_member_path(at) : at + 1;
    *end = '\0';
}

bool leads_upward(const char *member) {
    for (const char *at = member; (at = strstr(at, "..")); at++)
        if ((at == member || at[-1] == '/') && (at[2] == '/' || !at[2]))
            return true;
    return false;
}
