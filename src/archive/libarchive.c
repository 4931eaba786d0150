#include "archive/libarchive.h"

static Libarchive functions;
static SharedLibrary library = {.title = "libarchive",
                                .soname = "libarchive.so.13",
                                .package = "libarchive13",
                                .functions = (const LibraryFunction[]){FOR_EACH_ARCHIVE_FUNCTION(
                                    NAME_LIBRARY_FUNCTION, functions){0}}};

const Libarchive *libarchive_load(Report *report) {
    return shared_library_load(&library, "an archive", report) ? &functions : NULL;
}
