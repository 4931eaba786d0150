#include "codec/geo/same_place.h"

#include <math.h>
#include <string.h>

#include "codec/geo/geo_keys.h"

// Programs write a transform that only counts pixels when they do not know the place.
static bool states_a_place(const Georeference *georeference) {
    if (!georeference || !georeference->has_transform)
        return false;
    const double *x = georeference->transform.m[0], *y = georeference->transform.m[1];
    return x[0] != 1 || fabs(y[1]) != 1 || fabs(x[2]) > 0.5 || fabs(y[2]) > 0.5;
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
    for (size_t corner = 0; corner < 4; corner++) {
        double right = corner % 2 == 1, bottom = corner >= 2;
        Position due = {right * (double)first_size.width, bottom * (double)first_size.height};
        Position found = transformed(to_first, (Position){right * (double)second_size.width,
                                                          bottom * (double)second_size.height});
        if (fabs(found.x - due.x) > slack_pixels + slack_share * due.x ||
            fabs(found.y - due.y) > slack_pixels + slack_share * due.y)
            return true;
    }
    return false;
}
