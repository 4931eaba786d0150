#include "codec/geo/georeference.h"

#include <math.h>
#include <string.h>

#include "codec/geo/geo_keys.h"

const char *const rpc_field_names[RPC_FIELDS] = {
    "ERR_BIAS",       "ERR_RAND",       "LINE_OFF",       "SAMP_OFF",
    "LAT_OFF",        "LONG_OFF",       "HEIGHT_OFF",     "LINE_SCALE",
    "SAMP_SCALE",     "LAT_SCALE",      "LONG_SCALE",     "HEIGHT_SCALE",
    "LINE_NUM_COEFF", "LINE_DEN_COEFF", "SAMP_NUM_COEFF", "SAMP_DEN_COEFF"};

const char *georeference_kind(const Georeference *georeference) {
    return georeference->has_transform ? "transform"
           : georeference->point_count ? "control points"
           : georeference->has_rpc     ? "RPC"
                                       : "CRS only";
}

Matrix matrix_product(Matrix second, Matrix first) {
    Matrix product;
    for (size_t row = 0; row < 2; row++)
        for (size_t column = 0; column < 3; column++)
            product.m[row][column] = second.m[row][0] * first.m[0][column] +
                                     second.m[row][1] * first.m[1][column] +
                                     (column == 2 ? second.m[row][2] : 0);
    return product;
}

Matrix shifted_transform(Matrix transform, double shift) {
    return matrix_product(transform, (Matrix){.m = {{1, 0, shift}, {0, 1, shift}}});
}

static Matrix inverse_of(Matrix matrix) {
    double a = matrix.m[0][0], b = matrix.m[0][1], c = matrix.m[0][2];
    double d = matrix.m[1][0], e = matrix.m[1][1], f = matrix.m[1][2];
    double area = a * e - b * d;
    return (Matrix){.m = {{e / area, -b / area, (b * f - c * e) / area},
                          {-d / area, a / area, (c * d - a * f) / area}}};
}

static Matrix movement(const Metadata *metadata) {
    const Georeference *georeference = metadata->georeference;
    return georeference ? matrix_product(metadata->from_input, georeference->to_upright)
                        : metadata->from_input;
}

bool has_moved(const Metadata *metadata) {
    Matrix matrix = movement(metadata);
    for (size_t i = 0; i < 6; i++)
        if (matrix.m[i / 3][i % 3] != identity_matrix.m[i / 3][i % 3])
            return true;
    return false;
}

Matrix moved_transform(const Metadata *metadata) {
    return matrix_product(metadata->georeference->transform, inverse_of(movement(metadata)));
}

// Programs write a transform that only counts pixels when they do not know the place.
static bool states_a_place(const Georeference *georeference) {
    if (!georeference || !georeference->has_transform)
        return false;
    const double *x = georeference->transform.m[0], *y = georeference->transform.m[1];
    return x[0] != 1 || fabs(y[1]) != 1 || fabs(x[2]) > 0.5 || fabs(y[2]) > 0.5;
}

CrsCodes georeference_crs_codes(const Georeference *georeference) {
    const char *wkt = georeference->crs.text;
    return wkt ? crs_codes_in_text(wkt) : crs_codes_in_keys(&georeference->keys);
}

static bool have_equal_items(const void *first, size_t first_count, const void *second,
                             size_t second_count, size_t item_bytes) {
    return first_count == second_count &&
           (!first_count || memcmp(first, second, first_count * item_bytes) == 0);
}

// A CRS without a code must be spelt alike in both. Two files that state none, such as those with
// only world files, count as sharing one.
static bool share_a_crs(const Georeference *first, const Georeference *second) {
    unsigned code = georeference_crs_codes(first).horizontal;
    if (code)
        return code == georeference_crs_codes(second).horizontal;
    if (first->crs.text || second->crs.text)
        return first->crs.text && second->crs.text &&
               strcmp(first->crs.text, second->crs.text) == 0;
    const GeoKeys *a = &first->keys, *b = &second->keys;
    return (!geo_keys_state_crs(a) && !geo_keys_state_crs(b)) ||
           (have_equal_items(a->shorts, a->short_count, b->shorts, b->short_count,
                             sizeof *a->shorts) &&
            have_equal_items(a->doubles, a->double_count, b->doubles, b->double_count,
                             sizeof *a->doubles) &&
            have_equal_items(a->text, a->text_length, b->text, b->text_length, 1));
}

bool lie_in_different_places(const Metadata *first, Size first_size, const Metadata *second,
                             Size second_size) {
    // Programs disagree by half a pixel about the origin. They also round the size of a pixel,
    // whose error grows with the distance from the origin.
    const double slack_pixels = 2, slack_share = 0.01;
    if (!states_a_place(first->georeference) || !states_a_place(second->georeference) ||
        !share_a_crs(first->georeference, second->georeference))
        return false;
    Matrix to_first = matrix_product(inverse_of(moved_transform(first)), moved_transform(second));
    const double sides[] = {(double)first_size.width, (double)first_size.height};
    for (size_t corner = 0; corner < 4; corner++) {
        const double shares[] = {corner % 2 == 1, corner >= 2};
        for (size_t axis = 0; axis < 2; axis++) {
            const double *row = to_first.m[axis];
            double found = row[0] * shares[0] * (double)second_size.width +
                           row[1] * shares[1] * (double)second_size.height + row[2];
            double due = shares[axis] * sides[axis];
            if (fabs(found - due) > slack_pixels + slack_share * due)
                return true;
        }
    }
    return false;
}

Matrix moved_centred_transform(const Metadata *metadata) {
    return metadata->georeference->has_centred && !has_moved(metadata)
               ? metadata->georeference->centred
               : shifted_transform(moved_transform(metadata), 0.5);
}

ControlPoint moved_point(const Metadata *metadata, size_t index) {
    ControlPoint point = metadata->georeference->points[index];
    Matrix moved = matrix_product(movement(metadata),
                                  (Matrix){.m = {{1, 0, point.column}, {0, 1, point.row}}});
    point.column = moved.m[0][2];
    point.row = moved.m[1][2];
    return point;
}

// Each new axis follows just one of the old ones, since no step turns by less than a right angle.
// The model counts from the centre of the first pixel.
void move_rpc(const Metadata *metadata, double rpc[RPC_NUMBERS]) {
    static const struct {
        size_t offset, scale, numerator;
    } axes[] = {{RPC_COLUMN_OFFSET, RPC_COLUMN_SCALE, RPC_COLUMN_NUMERATOR},
                {RPC_ROW_OFFSET, RPC_ROW_SCALE, RPC_ROW_NUMERATOR}};
    const double *old = metadata->georeference->rpc;
    memcpy(rpc, old, RPC_NUMBERS * sizeof *rpc);
    Matrix matrix = movement(metadata);
    for (size_t to = 0; to < 2; to++) {
        size_t from = matrix.m[to][0] == 0;
        double factor = matrix.m[to][from];
        rpc[axes[to].offset] =
            factor * old[axes[from].offset] + (matrix.m[to][2] + (factor - 1) / 2);
        rpc[axes[to].scale] = fabs(factor) * old[axes[from].scale];
        // A flip negates the numerator, because readers expect a positive scale.
        for (size_t i = 0; i < 2ul * RPC_TERMS; i++)
            rpc[axes[to].numerator + i] =
                (factor < 0 && i < RPC_TERMS ? -1 : 1) * old[axes[from].numerator + i];
    }
}
