// These are the names under which GDAL looks for the sidecars of an image.
#pragma once

#include <pthread.h>

#include "base/paths.h"

typedef enum {
    SIDECAR_AUX_XML,
    SIDECAR_WORLD,
    SIDECAR_PRJ,
    SIDECAR_RPC,
    SIDECAR_MASK,
    SIDECAR_TAB,
    SIDECAR_ERDAS,
    SIDECAR_OVERVIEWS, // ncvtool never reads these, but must not leave them beside other pixels.
    SIDECAR_KIND_COUNT,
} SidecarKind;

// Writes the path with this index, among those that a sidecar of this kind may have. GDAL prefers
// the earlier ones. Returns false if there are no more.
bool sidecar_path(const char *image, SidecarKind kind, size_t index, char path[PATH_MAX]);
// Some sidecars are named after an image's stem, so a.wld may belong to a.jpg as well as to a.png.
bool belongs_to_other_image(const char *sidecar, SidecarKind kind, const char *image);
// Returns whether there is a file at one of the paths that sidecar_path gives. A.wld does not count
// for a.png while there is an image called A.png or A.jpg.
bool is_sidecar_on_disk(const char *image, SidecarKind kind, const char *path);
// Writes the first path for which that holds, and returns false if there is none.
bool find_sidecar(const char *image, SidecarKind kind, char path[PATH_MAX]);
// Looks for a world or .tab file that has none of those paths, but would have one if case were
// ignored. Like GDAL, it gives up in a large folder.
bool find_misspelt_sidecar(const char *image, char path[PATH_MAX]);
bool has_sidecar_ending(const char *name);
// Unlike has_sidecar_ending, this counts a .prj file, and no overviews, since those are never read.
bool may_be_sidecar(const char *name);
// Returns the kind of sidecar that `path` would be for the image if case were ignored, or else
// SIDECAR_KIND_COUNT.
SidecarKind sidecar_kind_of(const char *image, const char *path);

enum {
    REMEMBERED_FOLDERS = 1024,
};

// This spares a batch from looking for each image's sidecars in a folder that has none. It is ready
// once its lock is initialised and the rest is zeroed.
typedef struct {
    pthread_mutex_t lock;
    struct {
        uint64_t hash;
        uint32_t questions;
        uint16_t patience; // The folder is listed at this question.
        bool has_none;
    } folders[REMEMBERED_FOLDERS];
} SidecarFolders;

// Returns false only if the image's folder has no sidecars. Any thread may call this.
bool may_have_sidecars(SidecarFolders *known, const char *image);
