#include "codec/geo/draft.h"

#include "codec/geo/geo_keys.h"

static Matrix turning(Orientation orientation, Shape stored) {
    double width = (double)stored.width, height = (double)stored.height;
    const Matrix matrices[] = {
        [ORIENT_KEEP] = identity_matrix,
        [ORIENT_FLIP_H] = {.m = {{-1, 0, width}, {0, 1, 0}}},
        [ORIENT_ROT180] = {.m = {{-1, 0, width}, {0, -1, height}}},
        [ORIENT_FLIP_V] = {.m = {{1, 0, 0}, {0, -1, height}}},
        [ORIENT_TRANSPOSE] = {.m = {{0, 1, 0}, {1, 0, 0}}},
        [ORIENT_ROT90] = {.m = {{0, -1, height}, {1, 0, 0}}},
        [ORIENT_TRANSVERSE] = {.m = {{0, -1, height}, {-1, 0, width}}},
        [ORIENT_ROT270] = {.m = {{0, 1, 0}, {-1, 0, width}}},
    };
    return matrices[orientation];
}

Georeference georeference_draft(const Source *source) {
    return source->metadata.georeference ? *source->metadata.georeference : (Georeference){0};
}

void georeference_keep(Source *source, const Georeference *draft, Size size, Report *report) {
    if (!draft->has_transform && !draft->point_count && !draft->has_rpc && !draft->crs.text &&
        !geo_keys_state_crs(&draft->keys))
        return;
    Georeference *kept = source_alloc(source, 1, sizeof *kept, report);
    if (!kept)
        return;
    Shape shape = source->shape;
    Matrix to_level = {.m = {{(double)shape.width / (double)size.width, 0, 0},
                             {0, (double)shape.height / (double)size.height, 0}}};
    *kept = *draft;
    kept->size = size;
    kept->to_upright = matrix_product(turning(source->orientation, shape), to_level);
    source->metadata.georeference = kept;
}
