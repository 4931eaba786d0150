// Only EXIF and text are kept, each without the pictures that it may hold.
#include "codec/png/carry_over.h"

#include <strings.h>

#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/iptc.h"
#include "codec/png/frame.h"
#include "codec/png/raw_profile.h"
#include "codec/png/text.h"
#include "codec/previews.h"
#include "codec/xmp.h"

#define EXIF_NAME "Exif\0\0"
#define XMP_NAME "http://ns.adobe.com/xap/1.0/\0"

enum {
    END_OF_IHDR = PNG_SIGNATURE_BYTES + PNG_CHUNK_FRAME + 13,
    MAX_INFLATED_BYTES = 32 << 20, // for all text chunks together
};

typedef struct {
    Shape shape;
    Resolution resolution;
    bool was_turned;
    size_t room_to_inflate;
    ByteArray added;
    Report *report;
} PngExtras;

static bool is_one_of(const PngChunk *chunk, const char *types) {
    for (; *types; types += 4)
        if (png_chunk_is(chunk, types))
            return true;
    return false;
}

static void add_chunk(PngExtras *extras, const char *type, Bytes payload) {
    uint8_t *chunk = append_zeros(&extras->added, PNG_CHUNK_FRAME + payload.size, extras->report);
    if (chunk) {
        memcpy(chunk + PNG_CHUNK_LEAD, payload.data, payload.size);
        png_seal_chunk(chunk, type, payload.size);
    }
}

// Appends the cleaned EXIF block. Some writers put JPEG's "Exif" prefix in front of it, which is
// skipped.
static void append_exif(const PngExtras *extras, Bytes block, ByteArray *kept) {
    size_t lead = HAS_AT(block, 0, EXIF_NAME) ? sizeof EXIF_NAME - 1 : 0;
    exif_carry_over(bytes_from(block, lead), extras->shape, extras->resolution, extras->was_turned,
                    kept, extras->report);
}

static void carry_exif(PngExtras *extras, Bytes block) {
    ByteArray safe = {0};
    append_exif(extras, block, &safe);
    if (safe.count)
        add_chunk(extras, "eXIf", bytes_in(&safe));
    free(safe.items);
}

// Writes the XMP packet as its specification asks: in an uncompressed iTXt chunk with no language
// tag.
static void carry_xmp(PngExtras *extras, Bytes packet) {
    static const uint8_t lead[] = "XML:com.adobe.xmp\0\0\0\0";
    ByteArray payload = {0};
    append_bytes(&payload, (Bytes){lead, sizeof lead}, extras->report);
    xmp_carry_over(packet, extras->was_turned, &payload, extras->report);
    if (payload.count > sizeof lead)
        add_chunk(extras, "iTXt", bytes_in(&payload));
    free(payload.items);
}

// Appends a cleaned copy of a raw profile. Returns false if nothing of it can be kept.
static bool append_profile(const PngExtras *extras, const char *name, Bytes profile,
                           ByteArray *kept) {
    Report *report = extras->report;
    bool is_segment = strcasecmp(name, "app1") == 0;
    size_t xmp_lead = HAS_AT(profile, 0, XMP_NAME) ? sizeof XMP_NAME - 1 : 0;
    if (strcasecmp(name, "xmp") == 0 || (is_segment && xmp_lead)) {
        append_bytes(kept, (Bytes){profile.data, xmp_lead}, report);
        xmp_carry_over(bytes_from(profile, xmp_lead), extras->was_turned, kept, report);
        return kept->count > xmp_lead;
    }
    if (strcasecmp(name, "exif") == 0 || is_segment) {
        append_bytes(kept, (Bytes){(const uint8_t *)EXIF_NAME, sizeof EXIF_NAME - 1}, report);
        append_exif(extras, profile, kept);
        return kept->count >= sizeof EXIF_NAME;
    }
    if (strcasecmp(name, "icc") == 0 || strcasecmp(name, "icm") == 0)
        append_bytes(kept, profile, report);
    else if (HAS_AT(profile, 0, "8BIM"))
        photoshop_carry_over(profile, kept, report);
    else if (strcasecmp(name, "iptc") == 0)
        iptc_carry_over(profile, kept, report);
    return kept->count > 0;
}

static bool carry_raw_profile(PngExtras *extras, PngText text) {
    const char *name = text.keyword + strlen(RAW_PROFILE_KEYWORD);
    ByteArray profile = {0}, safe = {0}, payload = {0};
    raw_profile_decode(text.text, &profile, extras->report);
    bool is_kept = append_profile(extras, name, bytes_in(&profile), &safe);
    if (is_kept) {
        append_text(&payload, text.keyword, extras->report);
        append_zeros(&payload, 1, extras->report);
        raw_profile_encode(name, bytes_in(&safe), &payload, extras->report);
        add_chunk(extras, "tEXt", bytes_in(&payload));
    }
    free(profile.items);
    free(safe.items);
    free(payload.items);
    return is_kept;
}

// Carries a text chunk over, and returns false if it is dropped. ImageMagick also writes each EXIF
// tag as a text of its own, so maker notes must be dropped here too.
static bool carry_text(PngExtras *extras, const PngChunk *chunk, PngText text) {
    if (strncasecmp(text.keyword, RAW_PROFILE_KEYWORD, strlen(RAW_PROFILE_KEYWORD)) == 0)
        return carry_raw_profile(extras, text);
    if (strcmp(text.keyword, "XML:com.adobe.xmp") == 0)
        carry_xmp(extras, text.text);
    else if (is_free_of_pixels(text.text) && !strstr(text.keyword, "MakerNote"))
        add_chunk(extras, chunk->type, chunk->payload);
    else
        return false;
    return true;
}

// Carries one chunk over. Returns false if chunks of its kind are not kept.
static bool carry_chunk(PngExtras *extras, const PngChunk *chunk) {
    Bytes payload = chunk->payload;
    if (png_chunk_is(chunk, "eXIf")) {
        carry_exif(extras, payload);
    } else if (is_one_of(chunk, "tEXtzTXtiTXt")) {
        PngText text;
        if (!png_read_text(chunk, &extras->room_to_inflate, &text, extras->report) ||
            !carry_text(extras, chunk, text))
            warn_of_loss(extras->report, "its texts that hold encoded data or cannot be read");
        free(text.inflated);
    } else {
        return false;
    }
    return true;
}

void png_carry_over(const Source *old, Shape shape, const Metadata *metadata,
                    const WriteOptions *options, FileEdit *edit, Report *report) {
    (void)options;
    PngExtras extras = {.shape = shape,
                        .resolution = metadata->resolution,
                        .was_turned = old->orientation != ORIENT_KEEP,
                        .room_to_inflate = MAX_INFLATED_BYTES,
                        .report = report};
    PngChunk chunk;
    Bytes rest = bytes_from(old->file, PNG_SIGNATURE_BYTES);
    while (png_take_chunk(&rest, &chunk, &(Report){0}) && !png_chunk_is(&chunk, "IEND")) {
        // The encoder writes these chunks itself, except for tIME, which the edit makes out of
        // date.
        if (is_one_of(&chunk, "IHDRPLTEIDATtRNSiCCPsRGBgAMAcHRMcICPpHYstIME"))
            continue;
        if (is_one_of(&chunk, "acTLfcTLfdAT"))
            warn_of_loss(report, "the further frames of its animation");
        else if (!png_chunk_is_intact(&chunk) || !carry_chunk(&extras, &chunk))
            add_warning(report, "editing in place does not keep its %s chunk", chunk.type);
    }
    if (rest.size)
        warn_of_loss(report, "the data after its end");
    *edit = (FileEdit){.offset = END_OF_IHDR, .added = {extras.added.items, extras.added.count}};
}
