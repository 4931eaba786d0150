// The input has up to six parts, with form feeds between them: an .aux.xml, a world file, a .tab
// file or an .aux file, a .prj, an RPC file, GDAL's TIFF tag and GeoKeys. What they say is read,
// and is then written for a turned result.
#include "codec/geo/sidecars.h"

#include "codec/cursor.h"
#include "codec/geo/aux_xml.h"
#include "codec/geo/draft.h"
#include "codec/geo/item_tag.h"
#include "codec/source.h"
#include "codec/tiff/directory.h"
#include "target.h"

// Returns a copy of exact size, so that a read past its end shows.
static Bytes take_part(Source *source, Bytes *rest, Report *report) {
    const uint8_t *end = memchr(rest->data, '\f', rest->size);
    size_t size = end ? (size_t)(end - rest->data) : rest->size;
    Bytes part = {memcpy(source_alloc(source, size, 1, report), rest->data, size), size};
    *rest = bytes_from(*rest, size + 1);
    return part;
}

// The same bytes serve as the keys, their numbers and their text.
static void read_keys(Source *source, Bytes bytes, Report *report) {
    const char *text = source_keep_text(source, (const char *)bytes.data, bytes.size, report);
    Georeference draft = {.keys = {.shorts = (const void *)text,
                                   .doubles = (const void *)text,
                                   .text = text,
                                   .short_count = bytes.size / sizeof(uint16_t),
                                   .double_count = bytes.size / sizeof(double),
                                   .text_length = bytes.size}};
    georeference_keep(source, &draft, (Size){source->shape.width, source->shape.height}, report);
}

static Source blank_source(const char *format) {
    return (Source){.codec = codec_for_extension(format),
                    .shape = {.width = 9, .height = 5, .channels = 4},
                    .metadata = {.roles.colours = COLOURS_RGB,
                                 .from_input = {.m = {{0, -2, 10}, {0.5, 0, 0}}},
                                 .has_input_classes = true,
                                 .has_input_samples = true}};
}

static void write_again(const Source *source) {
    const Metadata *metadata = &source->metadata;
    Report report = {0};
    if (metadata->georeference)
        georeference_crs(metadata->georeference, (char[CRS_NAME_BYTES]){0});
    const uint64_t size = 0;
    TiffImage image = {
        .shape = source->shape, .chunk_count = 1, .sizes = &size, .mask_sizes = &size};
    free((void *)tiff_write_directories(&image, 1, 0, &(WriteOptions){0}, metadata, &report).data);

    // Numbers may overflow as they move, so only the rest has to be readable.
    Metadata unplaced = *metadata;
    unplaced.georeference = NULL;
    ByteArray xml = {0};
    write_aux_xml(&xml, metadata, source->shape, &report);
    xml.count = 0;
    write_aux_xml(&xml, &unplaced, source->shape, &report);
    Source second = blank_source("png");
    read_aux_xml(&second, bytes_in(&xml), "written", &(Georeference){0}, &report);
    require(!failed(&report), "a sidecar that was written can be read");
    source_close(&second);
    free(xml.items);
}

static void read_sidecars(Bytes input, Report *report) {
    Source source = blank_source(input.size % 2 ? "png" : "tif");
    Sidecars sidecars = {0};
    char name[] = "sidecar";
    for (SidecarKind kind = 0; kind < SIDECAR_MASK; kind++) {
        sidecars.of[kind].file.bytes = take_part(&source, &input, report);
        sidecars.of[kind].path = sidecars.of[kind].file.bytes.size ? name : NULL;
    }
    if (HAS_AT(sidecars.of[SIDECAR_WORLD].file.bytes, 0, "!"))
        sidecars.of[SIDECAR_TAB] = sidecars.of[SIDECAR_WORLD];
    if (is_true_sidecar("a.tif", SIDECAR_ERDAS, sidecars.of[SIDECAR_WORLD].file.bytes)) {
        sidecars.of[SIDECAR_ERDAS] = sidecars.of[SIDECAR_WORLD];
        sidecars.of[SIDECAR_WORLD].path = NULL;
    }
    source.options.sidecars = &sidecars;
    read_item_tag(&source, take_part(&source, &input, report), report);
    read_keys(&source, input, report);
    if (sidecars_apply(&source, report))
        write_again(&source);
    source_close(&source);
}

FUZZ_TARGET(sidecars, read_sidecars);
