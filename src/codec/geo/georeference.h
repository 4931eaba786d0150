// A Georeference says where on Earth an image lies, in the three ways that GDAL knows.
#pragma once

#include "codec/codec.h"

enum {
    MAX_CONTROL_POINTS = 1 << 16,
    CRS_NAME_BYTES = 256,
};

// The point (column, row) of the image lies at (x, y, z).
typedef struct {
    double column, row, x, y, z;
} ControlPoint;

// These are the indices of an RPC model's numbers, in the order of TIFF's tag.
enum {
    RPC_ERROR_BIAS,
    RPC_ERROR_RANDOM,
    RPC_ROW_OFFSET,
    RPC_COLUMN_OFFSET,
    RPC_ROW_SCALE = 7,
    RPC_COLUMN_SCALE,
    RPC_TERMS = 20, // Each of the four polynomials has this many.
    RPC_ROW_NUMERATOR = 12,
    RPC_COLUMN_NUMERATOR = RPC_ROW_NUMERATOR + 2 * RPC_TERMS,
    RPC_NUMBERS = RPC_COLUMN_NUMERATOR + 2 * RPC_TERMS,
    RPC_FIELDS = RPC_ROW_NUMERATOR + 4,
};

// GDAL gives these names to the twelve single numbers and the four polynomials.
extern const char *const rpc_field_names[RPC_FIELDS];

static inline size_t rpc_field_start(size_t field) {
    return field <= RPC_ROW_NUMERATOR ? field
                                      : RPC_ROW_NUMERATOR + (field - RPC_ROW_NUMERATOR) * RPC_TERMS;
}

// These are the values of GeoTIFF's three tags for a CRS, in the host's byte order.
typedef struct {
    const uint16_t *shorts;
    const double *doubles;
    const char *text; // It ends with a NUL, which `text_length` does not count.
    size_t short_count, double_count, text_length;
} GeoKeys;

// This is a CRS as a sidecar states it, which is usually in WKT. Both members may be NULL.
typedef struct {
    const char *text;
    const char *axes; // This is GDAL's dataAxisToSRSAxisMapping.
} CrsText;

// Its image coordinates have (0, 0) at the top left corner of the first stored pixel.
struct Georeference {
    Matrix to_upright; // This takes those coordinates to the upright input's.
    Size size;         // They are those of an image of this size, which may be a larger level.
    bool has_transform, has_rpc;
    Matrix transform; // This takes them to the map.
    const ControlPoint *points;
    size_t point_count;
    double rpc[RPC_NUMBERS];

    GeoKeys keys;
    CrsText crs;       // If it has a text, it overrules the keys.
    CrsText point_crs; // If it has a text, the points have another CRS than the transform.

    // A sample is a measurement at its pixel's centre, and GeoTIFF's tags count from that centre.
    bool is_point;
    // If this is set, `centred` is the transform exactly as such tags gave it.
    bool has_centred;
    Matrix centred;
    // A GeoTIFF's sample s stands for the height (s - tie_sample) * height_scale + tie_height.
    double height_scale, tie_sample, tie_height;
};

// Returns a name such as "EPSG:32633", or the CRS's own name, or NULL if no CRS is stated.
const char *georeference_crs(const Georeference *georeference, char text[CRS_NAME_BYTES]);
// Returns "transform", "control points" or "RPC", or "CRS only" if it has none of those.
const char *georeference_kind(const Georeference *georeference);

// This is a point in an image or on a map.
typedef struct {
    double x, y;
} Position;

// Returns the matrix that applies `first` and then `second`.
Matrix matrix_product(Matrix second, Matrix first);
Matrix inverse_of(Matrix matrix);
Position transformed(Matrix matrix, Position point);
// Returns a transform that counts from the point (shift, shift) of the given one.
Matrix shifted_transform(Matrix transform, double shift);

// The rest describe the pixels that `metadata` describes, which must have a georeference.
bool has_moved(const Metadata *metadata);
Matrix moved_transform(const Metadata *metadata);
// This transform counts from the centre of the first pixel.
Matrix moved_centred_transform(const Metadata *metadata);
ControlPoint moved_point(const Metadata *metadata, size_t index);
void move_rpc(const Metadata *metadata, double rpc[RPC_NUMBERS]);
