#include "codec/geo/georeference.h"

#include <math.h>
#include <string.h>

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

Position transformed(Matrix matrix, Position point) {
    Matrix moved = matrix_product(matrix, (Matrix){.m = {{1, 0, point.x}, {0, 1, point.y}}});
    return (Position){moved.m[0][2], moved.m[1][2]};
}

Matrix inverse_of(Matrix matrix) {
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

Matrix moved_centred_transform(const Metadata *metadata) {
    return metadata->georeference->has_centred && !has_moved(metadata)
               ? metadata->georeference->centred
               : shifted_transform(moved_transform(metadata), 0.5);
}

ControlPoint moved_point(const Metadata *metadata, size_t index) {
    ControlPoint point = metadata->georeference->points[index];
    Position moved = transformed(movement(metadata), (Position){point.column, point.row});
    point.column = moved.x;
    point.row = moved.y;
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
