#include "codec/slide/openslide.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "base/paths.h"
#include "codec/slide/vendor.h"
#include "codec/tiff/tags.h"

// Versions 4 and 3.4 have different names, but agree in these functions.
static OpenSlide functions;
static const LibraryFunction names[] = {
    FOR_EACH_OPENSLIDE_FUNCTION(NAME_LIBRARY_FUNCTION, functions){0}};
static SharedLibrary newer = {.title = "OpenSlide",
                              .soname = "libopenslide.so.1",
                              .package = "libopenslide1",
                              .functions = names};
static SharedLibrary older = {.title = "OpenSlide",
                              .soname = "libopenslide.so.0",
                              .package = "libopenslide0 or libopenslide1",
                              .functions = names};

static void try_newer(void) {
    shared_library_load(&newer, "", &(Report){0});
}

static bool load_library(Report *report) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, try_newer);
    return newer.is_loaded || shared_library_load(&older, "this slide", report);
}

static bool is_file_of_its_own(const ReadOptions *options) {
    struct stat status;
    return !options->is_in_archive && !is_standard_stream(options->path) &&
           (stat(options->path, &status) != 0 || S_ISREG(status.st_mode));
}

// `error` is NULL if OpenSlide has not recognised the file.
static bool fail_to_open(const Source *source, const char *vendor, const char *error,
                         Report *report) {
    const char *version = functions.openslide_get_version();
    bool is_new_format = strcmp(vendor, "DICOM") == 0 || strcmp(vendor, "Zeiss") == 0;
    if (!error && is_new_format)
        return fail(report, "OpenSlide %s is too old for this %s slide; install a later version",
                    version, vendor);
    return fail(report,
                "OpenSlide %s cannot open this %s slide: %.500s; if the slide is whole%s, this "
                "version may be too old for it%s",
                version, vendor, error ? error : "it does not recognise the file",
                tiff_has_signature(source->file) ? "" : " and has all its files",
                tiff_has_signature(source->file)
                    ? ", but --page N can still read one of its TIFF directories"
                    : "");
}

bool slide_handle_open(SlideHandle *slide, const Source *source, Report *report) {
    const char *vendor = source->options.needs_openslide
                             ? "Aperio"
                             : vendor_of_slide(source->file, &source->options);
    *slide = (SlideHandle){.library = &functions};
    if (!is_file_of_its_own(&source->options))
        return fail(report,
                    "OpenSlide reads this %s slide only from a file, and not from an archive or a "
                    "pipe; unpack or save it first",
                    vendor);
    if (!load_library(report))
        return false;
    slide->handle = functions.openslide_open(source->options.path);
    const char *error = slide->handle ? functions.openslide_get_error(slide->handle) : NULL;
    return (slide->handle && !error) || fail_to_open(source, vendor, error, report);
}

void slide_handle_close(SlideHandle *slide) {
    if (slide->handle)
        functions.openslide_close(slide->handle);
    slide->handle = NULL;
}
