#include "codec/colour_space.h"

#include "codec/cursor.h"
#include "codec/icc.h"

// These are code points of ITU-T H.273.
enum {
    PRIMARIES_BT709 = 1,
    PRIMARIES_UNSTATED = 2,
    PRIMARIES_PAL = 5,
    PRIMARIES_NTSC = 6,
    PRIMARIES_BT2020 = 9,
    PRIMARIES_DISPLAY_P3 = 12,
    TRANSFER_UNSTATED = 2,
    TRANSFER_GAMMA_22 = 4,
    TRANSFER_BT601 = 6,
    TRANSFER_LINEAR = 8,
    TRANSFER_SRGB = 13,
    TRANSFER_BT2020_12_BITS = 15,
    TRANSFER_PQ = 16,
    TRANSFER_HLG = 18,
};

bool space_from_cicp(Bytes cicp, ColourSpace *space) {
    static const Chromaticities
        bt2020 = {.xy = {{0.3127, 0.3290}, {0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}}},
        display_p3 = {.xy = {{0.3127, 0.3290}, {0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}};
    unsigned primaries = cicp.data[0], transfer = cicp.data[1];
    const Chromaticities *points = primaries == PRIMARIES_BT709        ? &srgb_chromaticities
                                   : primaries == PRIMARIES_BT2020     ? &bt2020
                                   : primaries == PRIMARIES_DISPLAY_P3 ? &display_p3
                                                                       : NULL;
    double gamma = transfer == TRANSFER_GAMMA_22 ? 2.2 : transfer == TRANSFER_LINEAR ? 1 : 0;
    bool is_full_range_rgb = cicp.data[2] == 0 && cicp.data[3] == 1;
    if (!points || (gamma == 0 && transfer != TRANSFER_SRGB) || !is_full_range_rgb)
        return false;
    *space = (ColourSpace){.chromaticities = *points, .gamma = gamma};
    return true;
}

bool is_hdr(Bytes cicp) {
    return cicp.size && (cicp.data[1] == TRANSFER_PQ || cicp.data[1] == TRANSFER_HLG);
}

// Encoders state the code points of ordinary video, or none, for pictures that are sRGB.
static bool stands_for_srgb_primaries(uint8_t primaries) {
    return primaries <= PRIMARIES_UNSTATED || primaries == PRIMARIES_PAL ||
           primaries == PRIMARIES_NTSC;
}

static bool stands_for_srgb_curve(uint8_t transfer) {
    return transfer <= TRANSFER_UNSTATED || transfer == TRANSFER_BT601 ||
           (transfer >= TRANSFER_SRGB && transfer <= TRANSFER_BT2020_12_BITS);
}

bool colour_adopt_code_points(Source *source, uint8_t primaries, uint8_t transfer, Report *report) {
    ColourProfile *profile = &source->metadata.profile;
    bool is_grey = colour_channels(source->shape) == 1;
    const uint8_t points[] = {is_grey || stands_for_srgb_primaries(primaries) ? PRIMARIES_BT709
                                                                              : primaries,
                              stands_for_srgb_curve(transfer) ? TRANSFER_SRGB : transfer, 0, 1};
    Bytes cicp = {points, sizeof points};
    ColourSpace space;
    if (!is_hdr(cicp) &&
        (profile->icc_bytes || (points[0] == PRIMARIES_BT709 && points[1] == TRANSFER_SRGB)))
        return true;
    if (space_from_cicp(cicp, &space)) {
        uint8_t *icc = source_alloc(source, MAX_MADE_ICC_BYTES, 1, report);
        size_t size = icc ? make_icc(&space, is_grey, icc, report) : 0;
        *profile = profile_from_icc((Bytes){icc, size}, source->shape);
        return !failed(report);
    }
    if (is_hdr(cicp))
        add_warning(report,
                    "it is an HDR image (%s) and is not tone mapped, so results look dull except "
                    "as PNG in a viewer that shows HDR",
                    transfer == TRANSFER_PQ ? "PQ" : "HLG");
    else
        add_warning(report,
                    "only PNG can state its colour space (primaries %u and transfer %u of H.273), "
                    "so colours may shift in other formats",
                    primaries, transfer);
    const char *kept = source_keep_text(source, (const char *)points, sizeof points, report);
    profile->png_cicp = (Bytes){(const uint8_t *)kept, kept ? sizeof points : 0};
    profile->is_grey = is_grey;
    return kept != NULL;
}

ColourSpace space_from_gama_and_chrm(const ColourProfile *profile) {
    enum {
        UNIT = 100000,
        // Writers state a gamma of 1/2.2, rounded either way, when they mean sRGB's curve.
        SRGB_GAMMA = 45454,
    };
    ColourSpace space = {.chromaticities = srgb_chromaticities};
    if (profile->png_srgb.size)
        return space;
    uint32_t gamma = big_endian_at(profile->png_gama, 0, 4);
    if (gamma && gamma != SRGB_GAMMA && gamma != SRGB_GAMMA + 1)
        space.gamma = (double)UNIT / gamma;
    for (size_t i = 0; i < profile->png_chrm.size / 4; i++)
        space.chromaticities.xy[i / 2][i % 2] =
            (double)big_endian_at(profile->png_chrm, 4 * i, 4) / UNIT;
    return space;
}
