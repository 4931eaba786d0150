#include "codec/recognise.h"

#include <strings.h>

#include "codec/flaws.h"

typedef struct {
    size_t offset;
    const char *magic;
    size_t size;
    const char *title;
} ForeignSignature;

#define FOREIGN(offset, magic, title)                                                              \
    { offset, magic, sizeof(magic) - 1, title }

// These signatures only improve the error message. The codecs are asked first, so one may still
// read such a format.
static const ForeignSignature foreign_signatures[] = {
    FOREIGN(4, "ftypcrx", "Canon raw (CR3)"),
    FOREIGN(4, "ftyp", "MP4 or QuickTime video"),
    FOREIGN(0, "\xff\x0a", "JPEG XL"),
    FOREIGN(4, "JXL \r\n", "JPEG XL"),
    FOREIGN(4, "jP  \r\n", "JPEG 2000"),
    FOREIGN(0, "\xff\x4f\xff\x51", "JPEG 2000"),
    FOREIGN(0, "v/1\x01", "OpenEXR"),
    FOREIGN(0, "qoif", "QOI"),
    FOREIGN(0, "\0\0\1\0", "ICO"),
    FOREIGN(0, "DDS ", "DDS"),
    FOREIGN(0, "\xabKTX", "KTX"),
    FOREIGN(0, "SIMPLE  =", "FITS"),
    FOREIGN(128, "DICM", "DICOM"),
    FOREIGN(0, "%PDF", "PDF"),
    FOREIGN(0, "<svg", "SVG"),
};

static const struct {
    const char *start, *what;
} non_images[] = {
    {"PK\x03\x04", "a ZIP or NPZ archive; unpack it first"},
    {"\x1f\x8b", "a gzip archive; unpack it first"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the image with `git lfs pull`"},
    {"<", "an HTML, SVG or XML text; check where it came from"},
};

static const Codec *by_signature(Bytes file, bool is_weak) {
    const Codec **codec = all_codecs;
    while (*codec && ((*codec)->has_weak_signature != is_weak || !(*codec)->has_signature(file)))
        codec++;
    return *codec;
}

const Codec *codec_by_signature(Bytes file) {
    const Codec *codec = by_signature(file, false);
    return codec ? codec : by_signature(file, true);
}

static bool refuses_as_foreign(Bytes file, Report *report) {
    for (size_t i = 0; i < COUNT_OF(foreign_signatures); i++) {
        const ForeignSignature *known = &foreign_signatures[i];
        if (bytes_match(file, known->offset, known->magic, known->size))
            return !fail_unsupported(report, known->title);
    }
    return false;
}

const Codec *recognise_format(Bytes file, Report *report) {
    const Codec *codec = by_signature(file, false);
    if (codec || refuses_as_foreign(file, report) || (codec = by_signature(file, true)))
        return codec;
    if (file.size == 0)
        fail(report, "the file is empty; copy or export it again");
    for (size_t i = 0; i < COUNT_OF(non_images); i++)
        if (bytes_match(file, 0, non_images[i].start, strlen(non_images[i].start)))
            fail(report, "not an image, but %s", non_images[i].what);
    fail(report, "not an image in a known format; %s are read", list_of_readable_formats());
    return NULL;
}

bool is_foreign_extension(const char *extension) {
    static const char *const foreign[] = {"jxl", "jp2", "exr", "svg"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strcasecmp(extension, foreign[i]) == 0)
            return !codec_for_extension(extension);
    return false;
}
