#include "rects/formats/data_set.h"

#include <sys/stat.h>

#include "base/paths.h"
#include "rects/formats/yaml_file.h"
#include "rects/match.h"

const char *const split_names[] = {"train", "val", "test", NULL};

typedef struct {
    const char *path;
    Span folder; // the YAML file's folder, with its slash
    Span root;   // the value of its `path` key
    Names tried;
    Report *report;
} Resolver;

static bool has_extension(const char *path, const char *extensions) {
    const char *dot = span_end(without_extension(span_of(path)));
    return *dot && index_among(span_of(dot), extensions) >= 0;
}

bool is_data_set_file(const char *path) {
    return has_extension(path, ".yaml .yml");
}

const char *below_images(const char *path) {
    const char *below = NULL;
    for (const char *at = path; (at = strstr(at, "images/")); at++)
        if (at == path || at[-1] == '/')
            below = at + strlen("images/");
    return below;
}

bool label_path_of(const char *image, char path[PATH_MAX]) {
    // A relative path given from inside the images folder does not name that folder, so the real
    // path is tried too.
    char real[PATH_MAX];
    if (!below_images(image) && realpath(image, real) && below_images(real))
        image = real;
    const char *below = below_images(image);
    Span stem = without_extension(span_of(below ? below : image));
    return snprintf(path, PATH_MAX, "%.*s%s%.*s.txt",
                    below ? (int)(below - strlen("images/") - image) : 0, image,
                    below ? "labels/" : "", (int)stem.length, stem.start) < PATH_MAX;
}

static Span folder_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return span_between(path, slash ? slash + 1 : path);
}

// Joins three parts of a path. An absolute part replaces those before it.
static bool join(char path[PATH_MAX], Span first, Span second, Span third) {
    size_t length = 0;
    const Span pieces[] = {first, second, third};
    for (const Span *piece = pieces; piece < pieces + COUNT_OF(pieces); piece++) {
        if (!piece->length || (span_is(*piece, ".") && (length || piece < pieces + 2)))
            continue;
        length = piece->start[0] == '/' ? 0 : length;
        if (length + piece->length + 2 > PATH_MAX)
            return false;
        if (length && path[length - 1] != '/')
            path[length++] = '/';
        for (size_t i = 0; i < piece->length; i++)
            path[length++] = (char)(piece->start[i] == '\\' ? '/' : piece->start[i]);
    }
    path[length] = '\0';
    return true;
}

// Looks for a split's file or folder below one root. Like Ultralytics, it drops a leading ../ that
// leads nowhere.
static bool find_below(Resolver *resolver, Span base, Span root, Span place, char path[PATH_MAX],
                       struct stat *status) {
    size_t ups =
        place.length > 3 && memcmp(place.start, "..", 2) == 0 && strchr("/\\", place.start[2]);
    for (size_t up = 0; up <= ups; up++) {
        if (!join(path, base, root, span_between(place.start + 3 * up, span_end(place))))
            continue;
        if (stat(path, status) == 0)
            return true;
        names_add(&resolver->tried, span_of(path), resolver->report);
    }
    return false;
}

// Finds the file or folder that a split names. Ultralytics looks in `path`, relative to the working
// folder and then to its folder of data sets, which is often the one above the YAML file's. An
// export that was moved has a stale `path`, so the YAML file's own folder is tried too.
static bool resolve(Resolver *resolver, Span place, char path[PATH_MAX], struct stat *status) {
    Span none = span_of(""), root = resolver->root, folder = resolver->folder;
    char above[PATH_MAX] = "";
    join(above, folder, span_of(".."), none);
    names_release(&resolver->tried);
    if (root.length &&
        (find_below(resolver, none, root, place, path, status) ||
         find_below(resolver, folder, root, place, path, status) ||
         (!span_is(root, ".") && find_below(resolver, span_of(above), root, place, path, status))))
        return true;
    return find_below(resolver, folder, none, place, path, status);
}

// The working folder may hold another set of the same layout, which the user may not have meant.
static void warn_of_second_place(Resolver *resolver, Span place, const char *found) {
    char path[PATH_MAX];
    struct stat other;
    if (find_below(resolver, resolver->folder, resolver->root, place, path, &other) &&
        !lead_to_one_place(path, found))
        add_warning(resolver->report,
                    "the path in %s is taken from the working folder, as Ultralytics takes it, so "
                    "%s is read; to read %s, run this in that file's folder",
                    resolver->path, found, path);
}

// A line that starts with ./ is relative to the list's folder, and any other line to the working
// folder.
static void add_listed(const char *list, Names *places, Report *report) {
    TextFile file;
    char path[PATH_MAX];
    if (text_file_open(&file, list, report) && text_file_read_rest(&file, report))
        for (Span rest = file.text, line; !failed(report) && take_line(&rest, &line);) {
            line = trimmed(line);
            bool is_own = line.length > 2 && line.start[0] == '.' && strchr("/\\", line.start[1]);
            if (!join(path, is_own ? folder_part(list) : span_of(""), span_of(""),
                      span_between(line.start + (is_own ? 2 : 0), span_end(line))))
                fail_at(
                    report, list, 0,
                    "a line is too long for a path, so this does not seem to be a list of images");
            else if (line.length)
                names_add(places, span_of(path), report);
        }
    text_file_close(&file);
}

static bool is_list(const char *path, const struct stat *status) {
    return !S_ISDIR(status->st_mode) && has_extension(path, ".txt");
}

static bool names_nothing(Span place) {
    return !place.length || span_is(place, "~") || index_among(place, "null") == 0;
}

static void add_place(Resolver *resolver, const yaml_node_t *node, int split, Names *places,
                      Report *missing) {
    Span place = yaml_text(node);
    char path[PATH_MAX], tried[sizeof missing->cause] = "";
    struct stat status;
    if (names_nothing(place))
        return;
    if (!resolve(resolver, place, path, &status)) {
        for (uint32_t i = 0; i < names_count(&resolver->tried); i++)
            snprintf(strchr(tried, '\0'), sizeof tried - strlen(tried), "%s%s", i ? ", " : "",
                     names_text(&resolver->tried, i).start);
        fail_at(missing, resolver->path, node->start_mark.line + 1,
                "the %s images '%.*s' were not found at %s; correct that path in this file",
                split_names[split], QUOTED(place), tried);
        return;
    }
    warn_of_second_place(resolver, place, path);
    if (is_list(path, &status))
        add_listed(path, places, resolver->report);
    else
        names_add(places, span_of(path), resolver->report);
}

// A split is one path or a list of paths. This returns the path at `index`, or NULL past the last.
static const yaml_node_t *place_of_split(yaml_document_t *document, int split, size_t index) {
    static const char *const keys[] = {"train", "val valid validation", "test"};
    const yaml_node_t *node =
        yaml_member(document, yaml_document_get_root_node(document), keys[split]);
    if (!node || node->type != YAML_SEQUENCE_NODE)
        return index ? NULL : node;
    return yaml_item(document, node, index);
}

static Resolver resolver_for(DataSet *set, Report *report) {
    const yaml_node_t *root = yaml_document_get_root_node(&set->document);
    return (Resolver){.path = set->path,
                      .folder = folder_part(set->path),
                      .root = yaml_text(yaml_member(&set->document, root, "path")),
                      .report = report};
}

bool data_set_find_images(DataSet *set, int chosen, Report *report) {
    Resolver resolver = resolver_for(set, report);
    Report missing[SPLIT_COUNT] = {0};
    bool has_images = false;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        if (chosen != EVERY_SPLIT && split != chosen)
            continue;
        const yaml_node_t *node;
        for (size_t i = 0;
             !failed(&missing[split]) && (node = place_of_split(&set->document, split, i)); i++)
            add_place(&resolver, node, split, &set->places[split], &missing[split]);
        has_images |= names_count(&set->places[split]) > 0;
    }
    for (int split = 0; split < SPLIT_COUNT; split++)
        if (failed(&missing[split]) && has_images && chosen == EVERY_SPLIT)
            add_warning(report, "%s", missing[split].cause);
        else
            report_merge(report, &missing[split], NULL);
    if (!has_images)
        fail_at(
            report, set->path, 0,
            "this file names no %s images; give it with --names, and name the images and their boxes yourself",
            chosen == EVERY_SPLIT ? "train, val or test" : split_names[chosen]);
    names_release(&resolver.tried);
    return !failed(report);
}

static void find_lists(DataSet *set, Report *report) {
    Resolver resolver = resolver_for(set, report);
    char path[PATH_MAX];
    struct stat status;
    const yaml_node_t *node;
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; (node = place_of_split(&set->document, split, i)); i++) {
            if (names_nothing(yaml_text(node)) ||
                !resolve(&resolver, yaml_text(node), path, &status))
                continue;
            set->has_split[split] = true;
            if (is_list(path, &status))
                names_add(&set->lists, span_of(path), report);
        }
    names_release(&resolver.tried);
}

bool data_set_open(DataSet *set, const char *path, Report *report) {
    TextFile file;
    if (text_file_open(&file, path, report) && yaml_file_check_size(&file, report) &&
        text_file_read_rest(&file, report) && yaml_file_load(&file, &set->document, report)) {
        set->path = path;
        find_lists(set, report);
    }
    text_file_close(&file);
    return !failed(report);
}

void data_set_release(DataSet *set) {
    if (set->path)
        yaml_document_delete(&set->document);
    names_release(&set->lists);
    for (size_t i = 0; i < SPLIT_COUNT; i++)
        names_release(&set->places[i]);
    *set = (DataSet){0};
}
