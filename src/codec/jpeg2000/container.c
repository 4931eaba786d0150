#include "codec/jpeg2000/container.h"

#include "codec/flaws.h"
#include "codec/heif/boxes.h"

enum {
    COLOURS_BY_NUMBER = 1,
    COLOURS_BY_SIMPLE_PROFILE = 2,
    COLOURS_BY_ANY_PROFILE = 3,
    UUID_BYTES = 16,
};

#define GEOJP2_UUID "\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03"

// The first description of a known kind counts.
static void read_colours(Jp2Container *container) {
    Bytes rest = container->header;
    for (Box box; !container->colour_space && !container->icc.size && take_box(&rest, &box);) {
        unsigned method = BOX_IS(box, "colr") ? big_endian_at(box.payload, 0, 1) : 0;
        if (method == COLOURS_BY_NUMBER)
            container->colour_space = big_endian_at(box.payload, 3, 4);
        else if (method == COLOURS_BY_SIMPLE_PROFILE || method == COLOURS_BY_ANY_PROFILE)
            container->icc = bytes_from(box.payload, 3);
    }
}

bool jp2_unwrap(Bytes bytes, Jp2Container *container, Report *report) {
    *container = (Jp2Container){0};
    if (!starts_jp2_file(bytes)) {
        container->codestream = bytes;
        return true;
    }
    Box box;
    for (take_box(&bytes, &box); !starts_jp2_file(bytes) && take_box(&bytes, &box);) {
        if (BOX_IS(box, "jp2h") && !container->header.data)
            container->header = box.payload;
        else if (BOX_IS(box, "jp2c") && !container->codestream.data)
            container->codestream = box.payload;
        else if (BOX_IS(box, "uuid") && HAS_AT(box.payload, 0, GEOJP2_UUID))
            container->geotiff = bytes_from(box.payload, UUID_BYTES);
        else if (BOX_IS(box, "asoc") && HAS_AT(find_box(box.payload, "lbl "), 0, "gml.data"))
            container->gml = find_box(find_box(box.payload, "asoc"), "xml ");
    }
    container->trailer = bytes;
    if (!container->codestream.data)
        return fail_truncated(report, "jp2");
    read_colours(container);
    return true;
}
