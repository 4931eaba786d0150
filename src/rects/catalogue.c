#include "rects/catalogue.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "rects/folder_scan.h"
#include "rects/formats/data_set.h"

static const Match no_match = {
    .entry = NO_NAME, .rival_entry = NO_NAME, .rival_image = NO_NAME, .is_by_number = false};

bool catalogue_open(Catalogue *catalogue, const char *path, bool recursive,
                    const BoxOptions *options, Report *report) {
    catalogue->path = path;
    catalogue->options = options;
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && stat(path, &status) != 0)
        return fail_at(report, path, 0, "cannot open: %m");
    catalogue->is_folder = options->is_data_set || S_ISDIR(status.st_mode);
    // In a data set, the box file is found from each image's path.
    if (options->is_data_set)
        return true;
    if (catalogue->is_folder)
        return box_folder_list(&catalogue->folder, path, recursive, report);
    if (box_list_read(&catalogue->list, path, options, &catalogue->unreadable))
        report_merge(report, &catalogue->unreadable, NULL); // passes on its warnings
    return true;
}

void catalogue_close(Catalogue *catalogue) {
    box_folder_release(&catalogue->folder);
    box_list_release(&catalogue->list);
    names_release(&catalogue->images);
    free(catalogue->matches.items);
}

static size_t entry_count(const Catalogue *catalogue) {
    return catalogue->is_folder ? catalogue->folder.files.count : named_entries(&catalogue->list);
}

static uint32_t file_for(Catalogue *catalogue, const char *path, const char *relative_path,
                         Report *report) {
    char labels[PATH_MAX];
    if (catalogue->options->is_data_set)
        return label_path_of(path, labels) && access(labels, F_OK) == 0
                   ? box_folder_add(&catalogue->folder, labels, report)
                   : NO_NAME;
    const Names *stems = &catalogue->folder.stems;
    uint32_t stem = names_find(stems, without_extension(span_of(relative_path)));
    const char *below = stem == NO_NAME ? below_images(path) : NULL;
    return below ? names_find(stems, without_extension(span_of(below))) : stem;
}

bool catalogue_add_image(Catalogue *catalogue, const char *path, const char *relative_path,
                         Report *report) {
    if (!catalogue->is_folder && !entry_count(catalogue))
        return true;
    Match match = no_match;
    match.entry = file_for(catalogue, path, relative_path, report);
    uint32_t image = names_add(&catalogue->images, span_of(path), report);
    return image != NO_NAME &&
           (image < catalogue->matches.count || ARRAY_APPEND(catalogue->matches, match, report));
}

static bool find_shared_stems(Catalogue *catalogue, Report *report) {
    uint32_t *claims = array_of_zeros(entry_count(catalogue), sizeof *claims, report);
    Match *matches = catalogue->matches.items;
    for (uint32_t i = 0; claims && i < catalogue->matches.count; i++) {
        if (matches[i].entry == NO_NAME)
            continue;
        uint32_t *claim = &claims[matches[i].entry]; // an image's number plus one
        if (*claim) {
            matches[i].rival_image = *claim - 1;
            matches[*claim - 1].rival_image = i;
        }
        *claim = i + 1;
    }
    free(claims);
    return !failed(report);
}

// COCO's ids may be unrelated to file names, so a match by id gets a notice. A match by frame
// number is expected, and gets none.
static void tell_of_matches_by_number(const Catalogue *catalogue) {
    for (uint32_t i = 0; i < catalogue->matches.count && catalogue->list.is_coco; i++) {
        Match match = catalogue->matches.items[i];
        if (!match.is_by_number)
            continue;
        log_message(LOG_NOTICE,
                    "images are matched to ids by the digits that end their names, as %s to %s; "
                    "if the ids are unrelated, give the annotations with --coco-images",
                    names_text(&catalogue->images, i).start,
                    entry_name(&catalogue->list, match.entry).start);
        return;
    }
}

bool catalogue_match(Catalogue *catalogue, Report *report) {
    if (catalogue->is_folder)
        return find_shared_stems(catalogue, report);
    if (!catalogue->matches.count)
        return true;
    if (!match_images(&catalogue->list, &catalogue->images, catalogue->matches.items, report))
        return false;
    tell_of_matches_by_number(catalogue);
    // Standard input has no name to go by, but a file about one image leaves no doubt.
    if (catalogue->matches.count == 1 && catalogue->list.entries.count == 1 &&
        span_is(names_text(&catalogue->images, 0), "-"))
        catalogue->matches.items[0].entry = 0;
    return true;
}

static bool select_match(const BoxList *list, const Names *images, Match match,
                         BoxSelection *selection, Report *report) {
    *selection = (BoxSelection){list, {match.entry, unnamed_entry(list)}};
    if (match.rival_entry != NO_NAME)
        return fail(report,
                    "it matches both '%s' and '%s' in %s; keep the images in the folders that "
                    "the entries name, or remove one entry",
                    entry_name(list, match.entry).start, entry_name(list, match.rival_entry).start,
                    list->path);
    if (match.rival_image != NO_NAME)
        return fail(report,
                    "'%s' in %s matches both this and %s; give that entry more of its path, or "
                    "draw one folder at a time",
                    entry_name(list, match.entry).start, list->path,
                    names_text(images, match.rival_image).start);
    return true;
}

// The box file's own name says which image it is for, so the image names inside it matter only if
// there are several.
static bool select_from_own_file(const BoxList *own, const char *path, BoxSelection *selection,
                                 Report *report) {
    Match match = no_match;
    Names image = {0};
    if (named_entries(own) == 1 && !own->is_mot)
        match.entry = unnamed_entry(own) == 0;
    else if (named_entries(own) && names_add(&image, span_of(path), report) != NO_NAME)
        match_images(own, &image, &match, report);
    // Other data sets have rows of eight numbers too, which start with x and y.
    if (own->is_mot && own->entries.count && (own->entries.count > 1 || match.entry == NO_NAME))
        fail_at(
            report, own->path, 0,
            "its rows look like MOT's, but their frame number is not that of %s; say what they hold, "
            "as in --columns x,y,w,h,score,class,_,_",
            path);
    else if (named_entries(own) && match.entry == NO_NAME)
        fail_at(
            report, own->path, 0,
            "it names several images, but not %s; give this file itself as the boxes, and not its folder",
            path);
    bool ok = !failed(report) && select_match(own, &image, match, selection, report);
    names_release(&image);
    return ok;
}

static Match match_of(const Catalogue *catalogue, const char *path) {
    uint32_t image = names_find(&catalogue->images, span_of(path));
    return image == NO_NAME ? no_match : catalogue->matches.items[image];
}

uint32_t catalogue_entry_of(const Catalogue *catalogue, const char *path) {
    return match_of(catalogue, path).entry;
}

bool catalogue_select(const Catalogue *catalogue, const char *path, BoxList *own,
                      BoxSelection *selection, Report *report) {
    if (failed(&catalogue->unreadable)) {
        report_merge(report, &catalogue->unreadable, NULL);
        return false;
    }
    Match match = match_of(catalogue, path);
    if (!catalogue->is_folder || match.entry == NO_NAME)
        return select_match(&catalogue->list, &catalogue->images, match, selection, report);

    const char *file = box_folder_file(&catalogue->folder, match.entry, report);
    if (file && match.rival_image != NO_NAME)
        return fail(
            report,
            "%s could be for this or for %s; give the folder above both images with -r, and put the box files in subfolders of the same names",
            file, names_text(&catalogue->images, match.rival_image).start);
    return file && box_list_read(own, file, catalogue->options, report) &&
           select_from_own_file(own, path, selection, report);
}

static void add_class_names(const BoxList *list, Names *names, Report *report) {
    for (uint32_t i = 0; i < list->classes.count; i++)
        names_add(names, class_name(list, i), report);
}

static bool add_class_names_of_file(void *context, ScannedFile *file, Report *report) {
    Names *names = context;
    if (!names_count(names) && has_yolo_classes(&file->list))
        return false;
    add_class_names(&file->list, names, report);
    return pass_on_failure_of_system(&file->report, report);
}

bool catalogue_list_classes(const Catalogue *catalogue, Names *names, Report *report) {
    if (catalogue->options->class_names.name_of_class.count)
        return !failed(report);
    add_class_names(&catalogue->list, names, report);
    scan_box_folder(&catalogue->folder, catalogue->options, add_class_names_of_file, names, report);
    return !failed(report);
}

Unmatched catalogue_unmatched(const Catalogue *catalogue, Report *report) {
    const BoxList *list = &catalogue->list;
    const BoxFolder *folder = &catalogue->folder;
    Unmatched unmatched = {.images = catalogue->matches.count, .entries = entry_count(catalogue)};
    size_t slots = catalogue->is_folder ? unmatched.entries : list->entries.count;
    bool *has_image = array_of_zeros(slots, sizeof *has_image, report);
    if (!has_image)
        return unmatched;
    uint32_t unnamed = unnamed_entry(list);
    for (uint32_t i = 0; i < unmatched.images; i++) {
        Match match = catalogue->matches.items[i];
        if (match.entry != NO_NAME)
            has_image[match.entry] = true;
        else if (unnamed == NO_NAME && !unmatched.images_without_entry++)
            unmatched.image_example = names_text(&catalogue->images, i).start;
    }
    for (uint32_t i = 0; i < slots; i++)
        if (!has_image[i] && i != unnamed && !unmatched.entries_without_image++)
            unmatched.entry_example =
                catalogue->is_folder ? names_text(&folder->paths, folder->files.items[i].file).start
                                     : entry_name(list, i).start;
    free(has_image);
    return unmatched;
}
