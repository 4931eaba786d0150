#include "rects/distinct_colours.h"

#include <math.h>

enum {
    STEPS = 8, // levels of each channel
    CANDIDATES = STEPS * STEPS * STEPS,
    VISIONS = 4,
};

// These matrices act on linear RGB. They simulate full colour vision, and protanopia, deuteranopia
// and tritanopia after Machado, Oliveira and Fernandes (2009).
static const double visions[VISIONS][3][3] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                              {{0.152286, 1.052583, -0.204868},
                                               {0.114503, 0.786281, 0.099216},
                                               {-0.003882, -0.048116, 1.051998}},
                                              {{0.367322, 0.860646, -0.227968},
                                               {0.280085, 0.672501, 0.047413},
                                               {-0.011820, 0.042940, 0.968881}},
                                              {{1.255528, -0.076749, -0.178779},
                                               {-0.078411, 0.930809, 0.147602},
                                               {0.004733, 0.691367, 0.303900}}};

// This converts linear RGB to XYZ. Each row is divided by the value that it gives for white.
static const double to_xyz[3][3] = {
    {0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}};

// `lab` holds CIELAB coordinates in sixteenths. Whole numbers make the choice the same on every
// machine.
typedef struct {
    Rgb rgb;
    int32_t lab[VISIONS][3];
    // This is the least squared distance to any chosen colour, in any kind of vision.
    int32_t nearest;
} Candidate;

static void transform(const double matrix[3][3], double colour[3]) {
    double was[] = {colour[0], colour[1], colour[2]};
    for (size_t i = 0; i < 3; i++)
        colour[i] =
            fmin(fmax(matrix[i][0] * was[0] + matrix[i][1] * was[1] + matrix[i][2] * was[2], 0), 1);
}

static Candidate candidate(size_t number) {
    uint8_t levels[3];
    double linear[3];
    for (size_t i = 0; i < 3; i++, number /= STEPS) {
        levels[i] = (uint8_t)(number % STEPS * 255 / (STEPS - 1));
        linear[i] = levels[i] ? pow((levels[i] / 255.0 + 0.055) / 1.055, 2.4) : 0;
    }
    Candidate made = {.rgb = {levels[0], levels[1], levels[2]}};
    for (size_t vision = 0; vision < VISIONS; vision++) {
        double f[] = {linear[0], linear[1], linear[2]};
        transform(visions[vision], f);
        transform(to_xyz, f);
        for (size_t i = 0; i < 3; i++)
            f[i] = f[i] > 0.008856 ? cbrt(f[i]) : 7.787 * f[i] + 16.0 / 116;
        made.lab[vision][0] = (int32_t)lround(16 * (116 * f[1] - 16));
        made.lab[vision][1] = (int32_t)lround(16 * 500 * (f[0] - f[1]));
        made.lab[vision][2] = (int32_t)lround(16 * 200 * (f[1] - f[2]));
    }
    // Dark and greyish colours are lost in a photograph.
    const int32_t *lab = made.lab[0];
    made.nearest = lab[0] > 16 * 38 && hypot(lab[1], lab[2]) > 16 * 25 ? INT32_MAX : -1;
    return made;
}

static void keep_away(Candidate *own, const Candidate *chosen) {
    for (size_t vision = 0; vision < VISIONS; vision++) {
        int32_t distance = 0;
        for (size_t i = 0; i < 3; i++)
            distance += (own->lab[vision][i] - chosen->lab[vision][i]) *
                        (own->lab[vision][i] - chosen->lab[vision][i]);
        own->nearest = distance < own->nearest ? distance : own->nearest;
    }
}

// Each colour is the candidate that lies farthest from all colours chosen before it.
void choose_distinct_colours(Rgb colours[DISTINCT_COLOUR_COUNT]) {
    Candidate candidates[CANDIDATES];
    for (size_t i = 0; i < CANDIDATES; i++)
        candidates[i] = candidate(i);
    size_t best = (STEPS - 1) + (STEPS - 2) * STEPS; // yellow
    for (size_t count = 0; count < DISTINCT_COLOUR_COUNT; count++) {
        Candidate chosen = candidates[best];
        colours[count] = chosen.rgb;
        best = 0;
        for (size_t i = 0; i < CANDIDATES; i++) {
            keep_away(&candidates[i], &chosen);
            best = candidates[i].nearest > candidates[best].nearest ? i : best;
        }
    }
}
