#include "codec/tiff/lab.h"

#include <math.h>

#include "image/sample_bits.h"

enum {
    // A step is less than half a level of sRGB, even where its curve is steepest.
    LIGHT_STEPS = 8191,
};

struct LabCoding {
    bool is_icc;
    uint8_t levels[LIGHT_STEPS + 1]; // This is sRGB's level for each step of linear light.
};

static const float d50[] = {0.9642f, 1, 0.8249f};
// This takes XYZ under D50 to linear sRGB, with Bradford's adaptation.
static const float to_srgb[3][3] = {{3.13392f, -1.61723f, -0.49073f},
                                    {-0.97842f, 1.91584f, 0.03340f},
                                    {0.07203f, -0.22903f, 1.40572f}};

const LabCoding *lab_coding(Source *source, bool is_icc, Report *report) {
    LabCoding *coding = source_alloc(source, 1, sizeof *coding, report);
    if (!coding)
        return NULL;
    source->heap_bytes += sizeof *coding;
    coding->is_icc = is_icc;
    for (size_t i = 0; i <= LIGHT_STEPS; i++) {
        double light = (double)i / LIGHT_STEPS,
               level = light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
        coding->levels[i] = (uint8_t)lrint(UINT8_MAX * level);
    }
    return coding;
}

// This undoes the cube root by which CIELAB compresses a share of white.
static float share_of_white(float root) {
    const float knee = 6.0f / 29;
    return root > knee ? root * root * root : 3 * knee * knee * (root - 4.0f / 29);
}

void lab_to_srgb(const LabCoding *coding, const uint8_t *samples, size_t bytes, size_t count,
                 uint8_t *rgb) {
    unsigned unit = bytes == 1 ? 1 : 256, half = 128 * unit, sign = coding->is_icc ? 0 : half;
    float white = (float)(coding->is_icc ? UINT8_MAX * unit : 2 * half - 1);
    for (size_t i = 0; i < 3 * count; i += 3) {
        float lightness = 100 * (float)load_bits(samples, i, bytes) / white,
              a = (float)(load_bits(samples, i + 1, bytes) ^ sign) / (float)unit - 128,
              b = (float)(load_bits(samples, i + 2, bytes) ^ sign) / (float)unit - 128,
              root = (lightness + 16) / 116;
        float x = d50[0] * share_of_white(root + a / 500), y = share_of_white(root),
              z = d50[2] * share_of_white(root - b / 200);
        for (size_t c = 0; c < 3; c++) {
            float light = to_srgb[c][0] * x + to_srgb[c][1] * y + to_srgb[c][2] * z;
            light = light < 0 ? 0 : light > 1 ? 1 : light;
            rgb[i + c] = coding->levels[(size_t)(light * LIGHT_STEPS + 0.5f)];
        }
    }
}
