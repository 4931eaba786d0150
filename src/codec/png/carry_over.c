#include "codec/png/carry_over.h"

#include <stdlib.h>

#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/png/file.h"
#include "codec/png/frame.h"

enum {
    END_OF_IHDR = PNG_SIGNATURE_BYTES + PNG_CHUNK_FRAME + 13,
};

static bool is_one_of(const PngChunk *chunk, const char *types) {
    for (; *types; types += 4)
        if (png_chunk_is(chunk, types))
            return true;
    return false;
}

// An operation may swap the axes, so only a square pixel stays true.
static bool is_kept(const PngChunk *chunk) {
    Bytes payload = chunk->payload;
    return is_one_of(chunk, "eXIftEXtzTXtiTXt") ||
           (png_chunk_is(chunk, "pHYs") &&
            big_endian_at(payload, 0, 4) == big_endian_at(payload, 4, 4));
}

// Copies the chunks that are kept to `target`, or only measures them.
static size_t gather(const Source *old, Shape shape, uint8_t *target, Report *report) {
    bool was_turned = old->orientation != ORIENT_KEEP;
    size_t size = 0;
    PngChunk chunk;
    Bytes rest = bytes_from(old->file, PNG_SIGNATURE_BYTES);
    while (png_take_chunk(&rest, &chunk, &(Report){0}) && !png_chunk_is(&chunk, "IEND")) {
        // These go with the pixels, or tell of the time of the last edit.
        if (is_one_of(&chunk, "IHDRPLTEIDATtRNSiCCPsRGBgAMAcHRMcICPtIME"))
            continue;
        if (is_one_of(&chunk, "acTLfcTLfdAT")) {
            warn_of_loss(report, "the further frames of its animation");
        } else if (!is_kept(&chunk) || !png_chunk_is_intact(&chunk)) {
            add_warning(report, "editing in place does not keep its %s chunk", chunk.type);
        } else {
            if (target) {
                uint8_t *copy =
                    memcpy(target + size + PNG_CHUNK_LEAD, chunk.payload.data, chunk.payload.size);
                if (png_chunk_is(&chunk, "eXIf"))
                    exif_update(copy, chunk.payload.size, shape, was_turned);
                else if (was_turned && HAS_AT(chunk.payload, 0, "XML:com.adobe.xmp"))
                    xmp_make_upright(copy, chunk.payload.size);
                png_seal_chunk(target + size, chunk.type, chunk.payload.size);
            }
            size += PNG_CHUNK_FRAME + chunk.payload.size;
        }
    }
    if (rest.size)
        warn_of_loss(report, "the data after its end");
    return size;
}

void png_carry_over(const Source *old, Shape shape, const WriteOptions *options, FileEdit *edit,
                    Report *report) {
    (void)options;
    uint8_t *added = malloc(gather(old, shape, NULL, report) + 1);
    if (added)
        *edit = (FileEdit){END_OF_IHDR, 0, {added, gather(old, shape, added, report)}};
    else
        fail_out_of_memory(report);
}
