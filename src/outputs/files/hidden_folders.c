#include "outputs/files/hidden_folders.h"

#include <stdatomic.h>

#include "base/paths.h"
#include "base/thread.h"

static bool lies_beside(const Destination *destination, const char *first) {
    size_t length = (size_t)(path_name(first) - first);
    return !destination->is_link && strncmp(destination->path, first, length) == 0 &&
           !strchr(destination->path + length, '/');
}

// Writes the path of the folder that all destinations lie in, if there is no such folder yet.
static void find_new_folder(const Destination *destinations, size_t count, char folder[PATH_MAX]) {
    const char *first = destinations->path;
    size_t length = (size_t)(path_name(first) - first), beside = 0;
    while (length && first[length - 1] == '/')
        length--;
    snprintf(folder, PATH_MAX, "%.*s", (int)length, first);
    while (beside < count && lies_beside(&destinations[beside], first))
        beside++;
    // A name that starts with a dot may be . or .., which no folder can be given.
    if (beside < count || *path_name(folder) == '.' || !is_missing(folder))
        *folder = '\0';
}

static void create_ahead(void *context) {
    HiddenFolders *folders = context;
    for (size_t i = 0; i < folders->destination_count && folders->is_creating; i++)
        if (!folders->destinations[i].is_removal &&
            !temporary_prepare_in(folders->items, path_name(folders->destinations[i].path)))
            return;
}

void hidden_folders_open(HiddenFolders *folders, Destination *destinations, size_t count,
                         Report *report) {
    folders->destinations = destinations;
    folders->destination_count = count;
    find_new_folder(destinations, count, folders->new_folder);
    const char *neighbour = *folders->new_folder ? folders->new_folder : destinations->path;
    if (!make_folders_for(neighbour, report))
        return;
    for (; folders->count < (*folders->new_folder ? 1 : MAX_HIDDEN_FOLDERS); folders->count++) {
        folders->items[folders->count].owner = destinations->store->temporaries;
        if (!temporary_create_folder(&folders->items[folders->count], neighbour))
            break;
    }
    for (size_t i = 0; folders->count && i < count; i++)
        if (lies_beside(&destinations[i], destinations->path))
            destinations[i].hidden_folder = &folders->items[i % folders->count];
    folders->is_creating = *folders->new_folder && folders->count;
    if (folders->is_creating && !thread_start(&folders->creator, create_ahead, folders))
        folders->is_creating = false;
}

// This fails if another input or program has made the folder meanwhile.
static bool rename_whole(HiddenFolders *folders, Destination *destinations, size_t count) {
    if (!*folders->new_folder || !folders->count)
        return false;
    temporaries_begin_swap(folders->items->owner);
    bool is_renamed = temporary_put_in_place(folders->items, folders->new_folder, false);
    temporaries_end_swap(folders->items->owner);
    for (size_t i = 0; is_renamed && i < count; i++)
        temporary_forget(&destinations[i].temporary);
    return is_renamed;
}

void hidden_folders_commit(HiddenFolders *folders, Report *report) {
    Destination *destinations = folders->destinations;
    size_t count = folders->destination_count;
    if (atomic_exchange(&folders->is_creating, false))
        pthread_join(folders->creator, NULL);
    if (!failed(report) && !rename_whole(folders, destinations, count) &&
        make_folders_for(destinations->path, report))
        destinations_commit(destinations, count, report);
    for (size_t i = 0; i < folders->count; i++)
        temporary_discard(&folders->items[i]);
}
