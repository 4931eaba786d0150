// Sidecars are the files beside an image that describe it, as GDAL and other GIS programs write
// them.
#pragma once

#include "base/file.h"
#include "codec/codec.h"
#include "codec/geo/sidecar_names.h"

enum {
    MAX_SMALL_SIDECAR_BYTES = 64 << 10, // This holds for all but .aux.xml, .aux and .msk.
};

// A kind that the image lacks has no path.
struct Sidecars {
    struct {
        char *path;
        FileBuffer file;
    } of[SIDECAR_OVERVIEWS];
    char *misspelt; // This is the path that find_misspelt_sidecar gave, or NULL.
};

// These files are in memory instead of on a disk, as the members of an archive are.
typedef struct {
    // Returns whether there is a usable file with this path, and gives its bytes.
    bool (*find)(const void *context, const char *path, Bytes *bytes, Report *report);
    const void *context;
} HeldFiles;

// Other kinds of file end in .tab and .aux too, so the bytes decide whether one is the image's.
bool is_true_sidecar(const char *image, SidecarKind kind, Bytes bytes);

// Reads the sidecars of the image at `path`, and tells `options` of them. Returns NULL if there are
// none. Close the result also after a failure, but only after any source that has these options.
// They are looked for among `held`, or on the disk if that is NULL.
Sidecars *sidecars_open(const char *path, const HeldFiles *held, ReadOptions *options,
                        Report *report);
void sidecars_close(Sidecars *sidecars);

// Lets the sidecars in a source's options overrule what its codec has read.
bool sidecars_apply(Source *source, Report *report);

// Returns whether GDAL prefers a world file to any other place for an image in this format.
bool prefers_world_file(const Codec *format);
