#include "codec/tiff/write_ome.h"

#include "base/paths.h"
#include "codec/geo/xml_text.h"

#define OME_SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

bool has_ome_name(const char *path) {
    return stem_ends_in(path, ".ome");
}

size_t ome_plane_count(Shape shape, Roles roles) {
    bool is_colour = colour_bands(shape, roles) == 3 && shape.channels == 3u + (roles.alpha == 3);
    return is_colour || roles.has_mask ? 1 : shape.channels;
}

// Returns NULL if OME has no such type.
static const char *type_name(SampleType type) {
    static const char *const names[2][5] = {{[1] = "uint8", [2] = "uint16", [4] = "uint32"},
                                            {[1] = "int8", [2] = "int16", [4] = "int32"}};
    if (sample_is_float(type))
        return sample_bytes(type) == 4 ? "float" : "double";
    return sample_is_integer64(type) ? NULL : names[sample_is_signed(type)][sample_bytes(type)];
}

static bool has_scale_or_unit(const Band *band) {
    return band->unit || band->scale != 1 || band->offset != 0;
}

bool ome_can_hold(const WriteOptions *options, Shape shape, const Metadata *metadata,
                  Report *report) {
    Roles roles = metadata->roles;
    size_t planes = ome_plane_count(shape, roles);
    if (!type_name(shape.type))
        return fail(report,
                    "an OME-TIFF cannot hold integers of 64 bits; leave .ome out of the name, or "
                    "choose another type with `convert --type`");
    if (roles.has_mask || (tiff_is_lossy(options) && metadata->nodata.is_set) ||
        (planes == 1 && tiff_storage(options, shape, roles).has_mask))
        return fail(report, "an OME-TIFF cannot hold %s; leave .ome out of the name%s",
                    roles.has_mask ? "a mask" : "alpha or no-data in JPEG tiles",
                    roles.has_mask ? "" : ", or use --tiff-compression deflate");
    bool loses_meaning = planes > 1 && roles.alpha;
    for (size_t i = 0; planes > 1 && metadata->bands && i < planes; i++)
        loses_meaning |= has_scale_or_unit(&metadata->bands[i]);
    if (loses_meaning)
        add_warning(
            report,
            "an OME-TIFF stores only the names of channels, so their scales and units are lost, and alpha becomes an ordinary channel; leave .ome out of the name to keep them");
    return true;
}

void write_ome_description(ByteArray *text, Shape plane, size_t planes, const Metadata *metadata,
                           Report *report) {
    append_format(text, report,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME xmlns=\"" OME_SCHEMA
                  "\" xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
                  "xsi:schemaLocation=\"" OME_SCHEMA " " OME_SCHEMA
                  "/ome.xsd\" Creator=\"ncvtool\">");
    append_format(text, report,
                  "<Image ID=\"Image:0\"><Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\" "
                  "Type=\"%s\" SizeX=\"%zu\" SizeY=\"%zu\" SizeC=\"%zu\" SizeZ=\"1\" SizeT=\"1\" "
                  "BigEndian=\"false\" Interleaved=\"%s\"",
                  type_name(plane.type), plane.width, plane.height, plane.channels * planes,
                  plane.channels > 1 ? "true" : "false");
    // The unit is the micron unless another is named.
    if (metadata->resolution.is_measured)
        append_format(text, report, " PhysicalSizeX=\"%.12g\" PhysicalSizeY=\"%.12g\"",
                      MICRONS_IN_METRE / metadata->resolution.across,
                      MICRONS_IN_METRE / metadata->resolution.down);
    append_format(text, report, ">");
    for (size_t i = 0; i < planes; i++) {
        append_format(text, report, "<Channel ID=\"Channel:0:%zu\" SamplesPerPixel=\"%zu\"", i,
                      plane.channels);
        if (plane.channels == 1 && metadata->bands)
            append_attribute(text, "Name", metadata->bands[i].name, report);
        append_format(text, report, "/>");
    }
    append_format(text, report, "<TiffData IFD=\"0\" PlaneCount=\"%zu\"/></Pixels></Image></OME>",
                  planes);
    if (as_string(text, report))
        text->count++;
}
