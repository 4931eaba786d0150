#include "codec/recognise.h"

#include <strings.h>

#include "codec/flaws.h"

enum {
    TAR_SIGNATURE_OFFSET = 257,
};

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
    {"PK\x03\x04", "a ZIP or NPZ archive; a zip of images is read if its name ends in .zip"},
    {"\x1f\x8b",
     "gzip data; unpack it, or if it holds a tar, name it .tar.gz or pipe it to the input -"},
    {"\x28\xb5\x2f\xfd",
     "zstd data; unpack it, or if it holds a tar, name it .tar.zst or pipe it to the input -"},
    {"\3757zXZ", "xz data; pipe it through `xz -d` to the input -"},
    {"BZh", "bzip2 data; pipe it through `bzip2 -d` to the input -"},
    {"7z\xbc\xaf", "a 7-Zip archive; unpack it first"},
    {"Rar!\x1a", "a RAR archive; unpack it first"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the image with `git lfs pull`"},
    {"<", "an HTML, SVG or XML text, such as a failed download leaves"},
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

bool has_tar_signature(Bytes file) {
    return bytes_match(file, TAR_SIGNATURE_OFFSET, "ustar", strlen("ustar"));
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
    if (has_tar_signature(file))
        fail(report,
             "this is not an image, but a tar; end its name with .tar, or pipe it to the input -");
    for (size_t i = 0; i < COUNT_OF(non_images); i++)
        if (bytes_match(file, 0, non_images[i].start, strlen(non_images[i].start)))
            fail(report, "this is not an image, but %s", non_images[i].what);
    fail(report, "this is not an image in any of the formats that are read, which are %s",
         list_of_readable_formats());
    return NULL;
}

bool is_foreign_extension(const char *extension) {
    static const char *const foreign[] = {"jxl", "exr", "svg"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strcasecmp(extension, foreign[i]) == 0)
            return !codec_for_extension(extension);
    return false;
}
