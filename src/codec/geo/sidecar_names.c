#include "codec/geo/sidecar_names.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "codec/codec.h"

enum {
    MAX_EXTENSION_BYTES = 8,
    MAX_ENDINGS = 4,
    // A folder is listed once the search for single files has cost about as much as that would.
    MIN_QUESTIONS = 4,
    FOLDER_BYTES_PER_QUESTION = 2048,
    // A misspelt sidecar is not looked for beyond these limits, which amount to about the same.
    MAX_SEARCHED_ENTRIES = 1000,
    MAX_SEARCHED_FOLDER_BYTES = 64 << 10,
};

typedef char Ending[MAX_EXTENSION_BYTES + 4];

// For "a.tif" these are ".tfw", ".tifw" and ".wld".
static size_t list_world_endings(const char *extension, Ending endings[MAX_ENDINGS]) {
    size_t count = 0, length = strlen(extension);
    if (length >= 2 && length <= MAX_EXTENSION_BYTES) {
        snprintf(endings[count++], sizeof(Ending), ".%c%cw", extension[0], extension[length - 1]);
        snprintf(endings[count++], sizeof(Ending), ".%.8sw", extension);
    }
    if (codec_for_extension(extension) == codec_for_extension("jpg"))
        snprintf(endings[count++], sizeof(Ending), ".jpw");
    snprintf(endings[count++], sizeof(Ending), ".wld");
    return count;
}

static size_t list_endings(const char *image, SidecarKind kind, Ending endings[MAX_ENDINGS]) {
    static const Ending fixed[SIDECAR_KIND_COUNT][2] = {[SIDECAR_AUX_XML] = {".aux.xml"},
                                                        [SIDECAR_PRJ] = {".prj"},
                                                        [SIDECAR_RPC] = {".rpb", "_rpc.txt"},
                                                        [SIDECAR_MASK] = {".msk"},
                                                        [SIDECAR_TAB] = {".tab"},
                                                        [SIDECAR_ERDAS] = {".aux", ".aux"},
                                                        [SIDECAR_OVERVIEWS] = {".ovr"}};
    if (kind == SIDECAR_WORLD)
        return list_world_endings(path_extension(image), endings);
    // A picture that was made from a TIFF often has its stem, but not its RPC model.
    if (kind == SIDECAR_RPC &&
        codec_for_extension(path_extension(image)) != codec_for_extension("tif"))
        return 0;
    memcpy(endings, fixed[kind], sizeof fixed[kind]);
    return *endings[1] ? 2 : 1;
}

static void set_case(char *text, bool is_upper) {
    char from = is_upper ? 'a' : 'A', to = is_upper ? 'A' : 'a';
    for (; *text; text++)
        if (*text >= from && *text <= from + ('z' - 'a'))
            *text = (char)(*text - from + to);
}

// `first` is 'a' for letters in lower case, and 'A' for those in upper case.
static bool stem_has_letters(const char *image, char first) {
    for (const char *at = path_name(image), *end = path_suffix(image); at < end; at++)
        if (*at >= first && *at <= first + ('z' - 'a'))
            return true;
    return false;
}

// Each ending is tried in lower case and then in upper case, but .aux.xml only in lower case. Older
// GIS programs change the case of a whole name, so the files that they write are tried so too.
bool sidecar_path(const char *image, SidecarKind kind, size_t index, char path[PATH_MAX]) {
    Ending endings[MAX_ENDINGS];
    size_t count = list_endings(image, kind, endings);
    bool may_change_stem = kind == SIDECAR_WORLD || kind == SIDECAR_PRJ || kind == SIDECAR_TAB,
         tries_lower_stem = may_change_stem && stem_has_letters(image, 'A'),
         tries_upper_stem = may_change_stem && stem_has_letters(image, 'a');
    size_t spellings = (size_t)2 + tries_lower_stem + tries_upper_stem;
    if (index >= (kind == SIDECAR_AUX_XML ? 1 : spellings * count))
        return false;
    bool changes_stem = index >= 2 * count;
    const char *ending = endings[changes_stem ? index % count : index / 2];
    // An .aux file is looked for first as a.aux, and then as a.tif.aux.
    bool follows_stem =
        may_change_stem || kind == SIDECAR_RPC || (kind == SIDECAR_ERDAS && index < 2);
    size_t kept = follows_stem ? (size_t)(path_suffix(image) - image) : strlen(image);
    if (snprintf(path, PATH_MAX, "%.*s%s", (int)kept, image, ending) >= PATH_MAX)
        return false;
    if (changes_stem)
        set_case(path + (path_name(image) - image), !tries_lower_stem || index >= 3 * count);
    else
        set_case(path + kept, index % 2 == 1);
    return true;
}

// `compare` is strcmp, or strcasecmp to ignore case.
static bool is_sidecar_of(const char *image, SidecarKind kind, const char *sidecar,
                          int (*compare)(const char *, const char *)) {
    char path[PATH_MAX];
    for (size_t i = 0; sidecar_path(image, kind, i, path); i++)
        if (compare(path, sidecar) == 0)
            return true;
    return false;
}

bool belongs_to_other_image(const char *sidecar, SidecarKind kind, const char *image) {
    int stem = (int)(path_suffix(image) - image);
    for (const Codec **codec = all_codecs; *codec; codec++) {
        const char *const *more = (*codec)->other_extensions;
        for (const char *own = (*codec)->name; own; own = more ? *more++ : NULL)
            for (int is_upper = 0; is_upper < 2; is_upper++) {
                char other[PATH_MAX];
                if (snprintf(other, sizeof other, "%.*s.%s", stem, sidecar, own) >= PATH_MAX)
                    continue;
                set_case(other + stem, is_upper);
                if (is_file(other) && !lead_to_one_place(other, image) &&
                    is_sidecar_of(other, kind, sidecar, strcasecmp))
                    return true;
            }
    }
    return false;
}

bool is_sidecar_on_disk(const char *image, SidecarKind kind, const char *path) {
    bool has_same_stem = strncmp(path, image, (size_t)(path_suffix(image) - image)) == 0;
    return is_file(path) && (has_same_stem || !belongs_to_other_image(path, kind, image));
}

bool find_sidecar(const char *image, SidecarKind kind, char path[PATH_MAX]) {
    for (size_t i = 0; sidecar_path(image, kind, i, path); i++)
        if (is_sidecar_on_disk(image, kind, path))
            return true;
    return false;
}

static bool is_misspelt(const char *image, SidecarKind kind, const char *path) {
    return is_sidecar_of(image, kind, path, strcasecmp) &&
           !is_sidecar_of(image, kind, path, strcmp) && is_file(path) &&
           !belongs_to_other_image(path, kind, image);
}

bool find_misspelt_sidecar(const char *image, char path[PATH_MAX]) {
    const char *name = path_name(image);
    struct stat status;
    bool is_small = stat(folder_of(image, path), &status) == 0 &&
                    status.st_size <= MAX_SEARCHED_FOLDER_BYTES,
         is_found = false;
    DIR *entries = is_small ? opendir(path) : NULL;
    if (!entries)
        return false;
    const struct dirent *entry;
    for (size_t i = 0; !is_found && i < MAX_SEARCHED_ENTRIES && (entry = readdir(entries)); i++)
        is_found =
            strncasecmp(entry->d_name, name, (size_t)(path_suffix(image) - name)) == 0 &&
            snprintf(path, PATH_MAX, "%.*s%s", (int)(name - image), image, entry->d_name) <
                PATH_MAX &&
            (is_misspelt(image, SIDECAR_WORLD, path) || is_misspelt(image, SIDECAR_TAB, path));
    closedir(entries);
    return is_found;
}

// Returns whether an image format's extension gives this one to its world files.
static bool is_world_extension(const char *extension) {
    size_t length = strlen(extension);
    if (length < 3 || length > MAX_EXTENSION_BYTES || (extension[length - 1] | ' ') != 'w')
        return false;
    for (const Codec **codec = all_codecs; *codec; codec++) {
        const char *const *other = (*codec)->other_extensions;
        for (const char *own = (*codec)->name; own; own = other ? *other++ : NULL) {
            Ending endings[MAX_ENDINGS];
            for (size_t i = list_world_endings(own, endings); i--;)
                if (strcasecmp(extension, endings[i] + 1) == 0)
                    return true;
        }
    }
    return false;
}

// A .prj file does not count, since it is only read beside a world file.
bool has_sidecar_ending(const char *name) {
    const char *extension = path_extension(name);
    if (strcmp(extension, "xml") == 0)
        return extension - name > 5 && strcmp(extension - 5, ".aux.xml") == 0;
    if (strcasecmp(extension, "txt") == 0)
        return extension - name > 5 && strcasecmp(extension - 5, "_rpc.txt") == 0;
    return strcasecmp(extension, "rpb") == 0 || strcasecmp(extension, "wld") == 0 ||
           strcasecmp(extension, "msk") == 0 || strcasecmp(extension, "ovr") == 0 ||
           strcasecmp(extension, "tab") == 0 || strcasecmp(extension, "aux") == 0 ||
           is_world_extension(extension);
}

bool may_be_sidecar(const char *name) {
    const char *extension = path_extension(name);
    return strcasecmp(extension, "prj") == 0 ||
           (has_sidecar_ending(name) && strcasecmp(extension, "ovr") != 0);
}

SidecarKind sidecar_kind_of(const char *image, const char *path) {
    for (SidecarKind kind = 0; kind < SIDECAR_KIND_COUNT; kind++)
        if (is_sidecar_of(image, kind, path, strcasecmp))
            return kind;
    return SIDECAR_KIND_COUNT;
}

static bool holds_no_sidecars(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT;
    const struct dirent *entry;
    do
        errno = 0;
    while ((entry = readdir(entries)) && !has_sidecar_ending(entry->d_name));
    bool has_none = !entry && !errno;
    closedir(entries);
    return has_none;
}

bool may_have_sidecars(SidecarFolders *known, const char *image) {
    char folder[PATH_MAX];
    uint64_t hash = path_hash(folder_of(image, folder));
    __typeof__(&known->folders[0]) note = &known->folders[hash % REMEMBERED_FOLDERS];
    pthread_mutex_lock(&known->lock);
    if (note->hash != hash)
        *note = (__typeof__(*note)){.hash = hash, .patience = MIN_QUESTIONS};
    struct stat status;
    if (++note->questions == MIN_QUESTIONS && stat(folder, &status) == 0)
        note->patience += (uint16_t)min_size((size_t)status.st_size / FOLDER_BYTES_PER_QUESTION,
                                             UINT16_MAX - MIN_QUESTIONS);
    if (note->questions == note->patience)
        note->has_none = holds_no_sidecars(folder);
    bool has_none = note->has_none;
    pthread_mutex_unlock(&known->lock);
    return !has_none;
}
