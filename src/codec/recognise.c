#include "codec/recognise.h"

#include "codec/reader.h"

typedef struct {
    size_t offset;
    const char *magic;
    size_t size;
    Format format;
    const char *unsupported; // its name, if `format` is FORMAT_NONE
} Signature;

#define READABLE(magic, format)                                                                    \
    { 0, magic, sizeof(magic) - 1, format, NULL }
#define FOREIGN(offset, magic, name)                                                               \
    { offset, magic, sizeof(magic) - 1, FORMAT_NONE, name }

static const Signature signatures[] = {
    READABLE("\x89PNG", FORMAT_PNG),
    READABLE("\xff\xd8\xff", FORMAT_JPG),
    READABLE("\x93NUMPY", FORMAT_NPY),
    READABLE("GIF87a", FORMAT_GIF),
    READABLE("GIF89a", FORMAT_GIF),
    READABLE("8BPS", FORMAT_PSD),
    READABLE("#?RADIANCE", FORMAT_HDR),
    READABLE("#?RGBE", FORMAT_HDR),
    FOREIGN(8, "WEBP", "WebP"),
    FOREIGN(0, "II*\0", "TIFF"),
    FOREIGN(0, "MM\0*", "TIFF"),
    FOREIGN(0, "II+\0", "BigTIFF"),
    FOREIGN(0, "MM\0+", "BigTIFF"),
    FOREIGN(4, "ftypavi", "AVIF"),
    FOREIGN(4, "ftyphe", "HEIC"),
    FOREIGN(4, "ftypmif1", "HEIC or AVIF (HEIF)"),
    FOREIGN(4, "ftypmsf1", "HEIC or AVIF (HEIF)"),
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

static bool is_bmp(Bytes file) {
    uint32_t info_bytes = little_endian_at(file, 14, 4);
    return HAS_AT(file, 0, "BM") && (file.size < 18 || (info_bytes >= 12 && info_bytes <= 124));
}

// TGA has no signature, so every field of its header must make sense.
static bool is_tga(Bytes file) {
    if (file.size < 18)
        return false;
    unsigned has_map = file.data[1], kind = file.data[2] & ~8U, bits = file.data[16];
    bool bits_fit = bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32;
    return bits_fit && has_map <= 1 && kind >= 1 && kind <= 3 && (kind != 1 || has_map) &&
           little_endian_at(file, 12, 2) && little_endian_at(file, 14, 2) && file.data[17] < 64;
}

static Format netpbm_format(uint8_t kind, Report *report) {
    if (kind == '5' || kind == '6')
        return FORMAT_PNM;
    if (kind == 'f' || kind == 'F')
        return FORMAT_PFM;
    fail_unsupported(report, kind == '7'                  ? "PAM"
                             : kind == '1' || kind == '4' ? "PBM"
                                                          : "plain-text PGM or PPM");
    return FORMAT_NONE;
}

Format recognise_format(Bytes file, Report *report) {
    for (const Signature *known = signatures; known < signatures + COUNT_OF(signatures); known++) {
        if (bytes_match(file, known->offset, known->magic, known->size)) {
            if (known->unsupported)
                fail_unsupported(report, known->unsupported);
            return known->format;
        }
    }
    if (file.size >= 3 && file.data[0] == 'P' && file.data[1] &&
        strchr("1234567fF", file.data[1]) && (is_space(file.data[2]) || file.data[2] == '#'))
        return netpbm_format(file.data[1], report);
    if (is_bmp(file))
        return FORMAT_BMP;
    if (is_tga(file))
        return FORMAT_TGA;
    if (file.size == 0)
        fail(report, "the file is empty; copy or export it again");
    for (size_t i = 0; i < COUNT_OF(non_images); i++)
        if (bytes_match(file, 0, non_images[i].start, strlen(non_images[i].start)))
            fail(report, "not an image, but %s", non_images[i].what);
    fail(report, "not an image in a known format; PNG, JPEG, PFM, NPY, PNM, BMP, TGA, GIF, PSD and "
                 "HDR are read");
    return FORMAT_NONE;
}
