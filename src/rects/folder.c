#include "rects/folder.h"

#include <errno.h>
#include <fts.h>

#include "rects/match.h"

static bool add_file(BoxFolder *folder, Span path, size_t folder_length, Report *report) {
    Span stem = without_extension(path);
    const char *below = path.start + folder_length;
    stem = span_between(below + (*below == '/'), span_end(stem));
    uint32_t file = names_add(&folder->paths, path, report);
    uint32_t number = names_add(&folder->stems, stem, report);
    if (failed(report))
        return false;
    if (number == folder->files.count)
        return ARRAY_APPEND(folder->files, ((StemFiles){file, NO_NAME}), report);
    folder->files.items[number].second_file = file;
    return true;
}

uint32_t box_folder_add(BoxFolder *folder, const char *path, Report *report) {
    uint32_t file = names_add(&folder->paths, span_of(path), report);
    uint32_t number = names_add(&folder->stems, span_of(path), report);
    if (number == folder->files.count)
        (void)ARRAY_APPEND(folder->files, ((StemFiles){file, NO_NAME}), report);
    return failed(report) ? NO_NAME : number;
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool list_by_stem(BoxFolder *folder, const char *path, bool recursive,
                  bool (*wants)(const char *path), Report *report) {
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_names);
    if (!walk)
        return fail_at(report, path, 0, "cannot list: %m");
    while (!failed(report)) {
        errno = 0;
        FTSENT *item = fts_read(walk);
        if (!item && errno)
            fail_at(report, path, 0, "cannot list: %m");
        if (!item)
            break;
        bool is_below = item->fts_level > 0;
        bool is_folder = item->fts_info == FTS_D || item->fts_info == FTS_DNR;
        // labelImg keeps its class names in classes.txt, beside the box files.
        if (is_below && (item->fts_name[0] == '.' || (is_folder && !recursive) ||
                         strcmp(item->fts_name, "classes.txt") == 0))
            fts_set(walk, item, FTS_SKIP);
        else if (item->fts_info == FTS_DNR || item->fts_info == FTS_ERR)
            fail_at(report, item->fts_path, 0, "cannot list: %s", strerror(item->fts_errno));
        else if (is_below && !is_folder && item->fts_info != FTS_DP && wants(item->fts_path))
            add_file(folder, span_of(item->fts_path), strlen(path), report);
    }
    fts_close(walk);
    return !failed(report);
}

static bool is_box_file(const char *path) {
    return index_among(span_of(span_end(without_extension(span_of(path)))),
                       ".txt .xml .json .geojson .csv") >= 0;
}

bool box_folder_list(BoxFolder *folder, const char *path, bool recursive, Report *report) {
    if (list_by_stem(folder, path, recursive, is_box_file, report) && !folder->files.count)
        add_warning(report, "no .txt, .xml, .json, .geojson or .csv file of boxes in %s%s", path,
                    recursive ? "" : "; -r looks in the folders below it");
    return !failed(report);
}

const char *box_folder_file(const BoxFolder *folder, uint32_t stem, Report *report) {
    StemFiles files = folder->files.items[stem];
    const char *path = names_text(&folder->paths, files.file).start;
    if (files.second_file == NO_NAME)
        return path;
    fail(report, "both %s and %s hold boxes for one image; move one away", path,
         names_text(&folder->paths, files.second_file).start);
    return NULL;
}

void box_folder_release(BoxFolder *folder) {
    names_release(&folder->stems);
    names_release(&folder->paths);
    free(folder->files.items);
    *folder = (BoxFolder){0};
}
