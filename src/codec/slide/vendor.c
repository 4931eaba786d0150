#include "codec/slide/vendor.h"

#include <strings.h>
#include <tiff.h>

#include "base/paths.h"
#include "codec/tiff/survey.h"
#include "codec/tiff/tags.h"

enum {
    TAG_NDPI_FORMAT = 65420,
    MAX_HEADING_BYTES = 4096, // A text names its maker within this many bytes.
};

static bool mentions(Bytes text, const char *word) {
    return text_after((Bytes){text.data, min_size(text.size, MAX_HEADING_BYTES)}, word).size > 0;
}

const char *vendor_of_tiff(Bytes file) {
    if (!tiff_has_signature(file))
        return NULL;
    size_t first = tiff_first_directory(file);
    if (tiff_find_tag(file, first, TAG_NDPI_FORMAT).values.size)
        return "Hamamatsu";
    // Converters copy these texts to files that hold one picture, which are then plain TIFFs.
    bool has_several = tiff_directory_at(file, first).next != 0;
    if (has_several && mentions(tiff_find_tag(file, first, TIFFTAG_XMLPACKET).values, "<iScan"))
        return "Ventana";
    if (!tiff_find_tag(file, first, TIFFTAG_TILEWIDTH).values.size)
        return NULL;
    Bytes software = tiff_find_tag(file, first, TIFFTAG_SOFTWARE).values,
          description = tiff_find_tag(file, first, TIFFTAG_IMAGEDESCRIPTION).values;
    if (HAS_AT(software, 0, "Philips") && mentions(description, "DPUfsImport"))
        return "Philips";
    if (HAS_AT(software, 0, "MedScan") && description.size)
        return "Trestle";
    return has_several && mentions(description, "www.leica-microsystems.com/scn/") ? "Leica" : NULL;
}

// Only its name tells an MRXS file from a JPEG, which it is. That picture shows the whole glass.
static const char *vendor_by_name(const char *path) {
    static const char *const vendors[][2] = {
        {"mrxs", "MIRAX"}, {"vms", "Hamamatsu"}, {"vmu", "Hamamatsu"}, {"svslide", "Sakura"}};
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (strcasecmp(path_extension(path), vendors[i][0]) == 0)
            return vendors[i][1];
    return NULL;
}

const char *vendor_of_slide(Bytes file, const ReadOptions *options) {
    if (!options->path)
        return NULL;
    if (tiff_has_signature(file)) {
        if (options->page_choice != PAGE_ONLY && options->page_choice != PAGE_FIRST)
            return NULL;
        // An NDPI file of more than 4 GiB has offsets that no TIFF reader follows.
        return file.size > UINT32_MAX && strcasecmp(path_extension(options->path), "ndpi") == 0
                   ? "Hamamatsu"
                   : vendor_of_tiff(file);
    }
    if (HAS_AT(file, 0, "ZISRAWFILE"))
        return "Zeiss";
    // This number stands for whole slides among the kinds of DICOM file.
    if (HAS_AT(file, 128, "DICM") && mentions(file, "1.2.840.10008.5.1.4.1.1.77.1.6"))
        return "DICOM";
    return vendor_by_name(options->path);
}
