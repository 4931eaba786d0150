#include "inputs/mask_folder.h"

#include "rects/match.h"

// A folder, and what it takes to tell which files lie below it.
typedef struct {
    char real_path[PATH_MAX];
    FolderResolver resolver;
} Tree;

static void tree_open(Tree *tree, const char *folder) {
    *tree = (Tree){0};
    if (!realpath(folder, tree->real_path))
        tree->real_path[0] = '\0';
}

static bool tree_holds(Tree *tree, const char *path) {
    char resolved[PATH_MAX];
    return *tree->real_path && path &&
           starts_at_or_below(resolve_folder_of(&tree->resolver, path, resolved), tree->real_path);
}

// If the folder holds every input, it is the images' own, and nothing is left out.
static void leave_out_folder(const char *folder, InputList *inputs) {
    Tree tree;
    tree_open(&tree, folder);
    size_t outside = 0, kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        outside += !tree_holds(&tree, inputs->items[i].path);
    if (!outside || outside == inputs->count)
        return;
    for (Input *input = inputs->items; input < inputs->items + inputs->count; input++)
        if (input->is_named || !tree_holds(&tree, input->path))
            inputs->items[kept++] = *input;
        else
            input_release(input);
    inputs->count = kept;
}

void leave_out_masks(const Job *job, InputList *inputs) {
    leave_out_folder(job->request.masks, inputs);
    leave_out_folder(job->request.masks_out, inputs);
}

static uint32_t find_stem(const MaskFolder *folder, const char *name) {
    return name ? names_find(&folder->files.stems, without_extension(span_of(name))) : NO_NAME;
}

// Masks are paired as label files are. Those of a data.yaml's set may also have a folder for each
// split.
static uint32_t stem_of(const MaskFolder *folder, const Input *input) {
    if (!input->path || input->is_archive)
        return NO_NAME;
    const char *name = input_name(input).relative_path;
    char in_split[PATH_MAX];
    uint32_t stem = NO_NAME;
    if (folder->job->declared.inputs.data_set &&
        snprintf(in_split, PATH_MAX, "%s/%s", split_names[input->split], name) < PATH_MAX)
        stem = find_stem(folder, in_split);
    stem = stem == NO_NAME ? find_stem(folder, name) : stem;
    return stem == NO_NAME ? find_stem(folder, below_images(input->path)) : stem;
}

// Returns false if there are images, and none has a mask.
static bool note_owners(MaskFolder *folder, const InputList *inputs) {
    Tree tree;
    tree_open(&tree, folder->job->request.masks);
    size_t images = 0, paired = 0;
    for (const Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        folder->holds_images = folder->holds_images || tree_holds(&tree, input->path);
        uint32_t stem = stem_of(folder, input);
        images += !input->folder_error;
        if (stem == NO_NAME)
            continue;
        struct MaskOwners *owners = &folder->owners[stem];
        if (!owners->first)
            owners->first = input->path;
        else if (strcmp(owners->first, input->path) != 0)
            owners->second = input->path;
        paired++;
    }
    return paired || !images;
}

bool mask_folder_open(MaskFolder *folder, const Job *job, const InputList *inputs, Report *report) {
    const char *path = job->request.masks;
    folder->job = job;
    if (job->request.masks_are_fields && has_archives(inputs))
        return true;
    if (!is_folder(path) && has_archives(inputs))
        return fail_at(
            report, path, 0,
            "there is no such folder; --masks takes a folder, or a field of the samples with its extension, such as seg.png");
    if (!is_folder(path))
        return fail_at(
            report, path, 0,
            "there is no such folder; --masks takes a folder with a mask for each image");
    if (!list_by_stem(&folder->files, path, true, has_image_extension, report) ||
        !(folder->owners =
              array_of_zeros(folder->files.files.count, sizeof *folder->owners, report)))
        return false;
    return note_owners(folder, inputs) || has_archives(inputs) ||
           fail_at(
               report, path, 0,
               "no image has a mask here, so nothing was written; a mask has its image's stem, such as a.png for a.jpg, and lies in the same subfolder");
}

void mask_folder_close(MaskFolder *folder) {
    box_folder_release(&folder->files);
    free(folder->owners);
}

// Returns NULL if there is no such file, or if it is the image itself.
static const char *candidate(const MaskFolder *folder, uint32_t file, const Input *input) {
    const char *path = file == NO_NAME ? NULL : names_text(&folder->files.paths, file).start;
    return path && folder->holds_images && lead_to_one_place(path, input->path) ? NULL : path;
}

const char *mask_of(const MaskFolder *folder, const Input *input, Report *report) {
    uint32_t stem = stem_of(folder, input);
    StemFiles files =
        stem == NO_NAME ? (StemFiles){NO_NAME, NO_NAME} : folder->files.files.items[stem];
    const char *first = candidate(folder, files.file, input),
               *second = candidate(folder, files.second_file, input);
    const char *path = first ? first : second;
    if (!path) {
        const char *masks = folder->job->request.masks, *name = input_name(input).relative_path;
        name = name ? name : "";
        fail(report, "it has no mask in %s, which would be %s%s%.*s with an image's extension",
             masks, masks, *path_name(masks) ? "/" : "", (int)(path_suffix(name) - name), name);
        return NULL;
    }
    struct MaskOwners owners = folder->owners[stem];
    if (first && second)
        fail(report, "both %s and %s could be its mask; move one away", first, second);
    else if (owners.second)
        fail(
            report,
            "%s could be the mask of %s or of %s; give the folder above both images with -r, and put the masks in subfolders of the same names",
            path, owners.first, owners.second);
    return failed(report) ? NULL : path;
}
