#include "rects/overlap.h"

#include <math.h>

enum {
    // Each of four cuts adds at most one corner to a convex outline, but rounding may make it not
    // quite convex, and then a cut adds up to half as many as there are.
    MAX_CUT_CORNERS = 20,
};

const char *const overlap_names[] = {"shapes", "boxes", NULL};

SilhouetteKind silhouette_kind(const BoxList *list, const Box *box) {
    SilhouetteKind kind = box->has_empty_mask ? SILHOUETTE_MASK : SILHOUETTE_BOX;
    for (const FigurePart *part = first_part(&list->figures, box->figure); part;
         part = next_part(part))
        if (part->kind == PART_POLYGON || part->kind == PART_MASK)
            kind = kind == SILHOUETTE_BOX && part->is_oriented_box && part->count == 4
                       ? SILHOUETTE_ORIENTED_BOX
                       : SILHOUETTE_MASK;
    return kind;
}

bool has_silhouettes(const BoxList *list, const Boxes *boxes) {
    for (size_t i = 0; i < boxes->count; i++)
        if (silhouette_kind(list, &boxes->items[i]) != SILHOUETTE_BOX)
            return true;
    return false;
}

// Four corners that are not convex are no oriented box, whatever their file calls them.
static void take_corners(Silhouette *own, const Point *points, const double unit[2]) {
    Vertex *corners = own->corners;
    for (size_t i = 0; i < 4; i++)
        corners[i] = (Vertex){.at = {(double)points[i].x * unit[0], (double)points[i].y * unit[1]}};
    if (signed_area(corners, 4) < 0) {
        Vertex second = corners[1];
        corners[1] = corners[3], corners[3] = second;
    }
    own->area = signed_area(corners, 4);
    for (size_t i = 0; i < 4; i++)
        if (side_of_line(corners[i], corners[(i + 1) % 4], corners[(i + 2) % 4]) < 0)
            own->kind = SILHOUETTE_MASK;
}

static void outline(const Silhouettes *set, const Box *box, Silhouette *own) {
    const Figures *figures = image_figures(set->image);
    own->kind = silhouette_kind(set->image->list, box);
    own->reach = *box;
    double edges[4];
    if (own->kind == SILHOUETTE_BOX || !figure_bounds(figures, box->figure, edges))
        return;
    // A polygon's pixels may end up to one pixel beyond its outline.
    own->reach.left = fmin(box->left, edges[0] * set->unit[0] - 1);
    own->reach.top = fmin(box->top, edges[1] * set->unit[1] - 1);
    own->reach.right = fmax(box->right, edges[2] * set->unit[0] + 1);
    own->reach.bottom = fmax(box->bottom, edges[3] * set->unit[1] + 1);
    if (own->kind == SILHOUETTE_ORIENTED_BOX)
        take_corners(own, points_of(figures, find_part(figures, box->figure, PART_POLYGON)),
                     set->unit);
}

bool silhouettes_open(Silhouettes *set, const ImageBoxes *image, OverlapChoice choice,
                      Report *report) {
    *set = (Silhouettes){.image = image, .unit = {1, 1}, .report = report};
    if (choice == OVERLAP_OF_BOXES || !has_silhouettes(image->list, &image->boxes))
        return true;
    if (image->list->in_fractions)
        set->unit[0] = (double)image->shape.width, set->unit[1] = (double)image->shape.height;
    set->items = array_of_zeros(image->boxes.count, sizeof *set->items, report);
    for (size_t i = 0; set->items && i < image->boxes.count; i++)
        outline(set, &image->boxes.items[i], &set->items[i]);
    return set->items != NULL;
}

void silhouettes_close(Silhouettes *set) {
    for (size_t i = 0; set->items && i < set->image->boxes.count; i++)
        free(set->items[i].runs.items);
    free(set->items);
}

static int compare_figures(const Figures *figures, uint32_t figure, uint32_t other_figure) {
    const FigurePart *a = first_part(figures, figure), *b = first_part(figures, other_figure);
    for (; a && b; a = next_part(a), b = next_part(b)) {
        int order = a->count != b->count ? (a->count < b->count ? -1 : 1)
                    : a->kind != b->kind
                        ? a->kind - b->kind
                        : memcmp((const void *)points_of(figures, a),
                                 (const void *)points_of(figures, b), a->count * sizeof(Point));
        if (order)
            return order;
    }
    return (a != NULL) - (b != NULL);
}

int compare_objects(const Silhouettes *set, uint32_t index, uint32_t other_index) {
    const Box *a = &set->image->boxes.items[index], *b = &set->image->boxes.items[other_index];
    const double first[] = {a->left, a->top, a->right, a->bottom};
    const double second[] = {b->left, b->top, b->right, b->bottom};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    if (!set->items)
        return 0;
    int order = (int)set->items[index].kind - (int)set->items[other_index].kind;
    return order ? order : compare_figures(image_figures(set->image), a->figure, b->figure);
}

static const Silhouette *filled(Object object) {
    const Silhouettes *set = object.set;
    Silhouette *own = &set->items[object.index];
    if (!own->is_filled && !failed(set->report) &&
        fill_figure((InputFigure){.figures = image_figures(set->image),
                                  .figure = box_of(object)->figure,
                                  .unit = {set->unit[0], set->unit[1]}},
                    set->image->shape, &own->runs, set->report))
        own->pixel_count = (double)count_pixels(&own->runs);
    own->is_filled = true;
    return own;
}

double least_area_of(Object object) {
    double area = box_area(box_of(object));
    if (kind_of(object) == SILHOUETTE_ORIENTED_BOX)
        area = fmin(area, object.set->items[object.index].area);
    return kind_of(object) == SILHOUETTE_BOX ? area : fmin(area, filled(object)->pixel_count);
}

// Cuts away what lies beyond each side of `b` in turn. Unlike clip_rings, this cuts along slanted
// lines and allocates nothing, but takes only convex outlines.
static double area_within_corners(const Vertex a[4], const Vertex b[4]) {
    Vertex outlines[2][MAX_CUT_CORNERS];
    memcpy(outlines[0], a, 4 * sizeof *a);
    size_t count = 4;
    for (size_t side = 0; side < 4 && count; side++) {
        const Vertex *from = outlines[side % 2];
        Vertex *to = outlines[1 - side % 2], last = from[count - 1];
        double last_depth = side_of_line(b[side], b[(side + 1) % 4], last);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            double depth = side_of_line(b[side], b[(side + 1) % 4], from[i]);
            if (depth * last_depth < 0) {
                double share = last_depth / (last_depth - depth);
                to[kept++] = (Vertex){.at = {last.at[0] + share * (from[i].at[0] - last.at[0]),
                                             last.at[1] + share * (from[i].at[1] - last.at[1])}};
            }
            if (depth >= 0)
                to[kept++] = from[i];
            last = from[i], last_depth = depth;
        }
        count = kept;
    }
    return signed_area(outlines[0], count);
}

static double ratio(double shared, double area, double other_area, bool other_is_crowd) {
    return shared > 0 && area > 0 && other_area > 0
               ? shared / (other_is_crowd ? area : area + other_area - shared)
               : 0;
}

// Two shapes share no more than the smaller one, and no more than their reaches do.
static bool may_reach(double least, double room, double area, double other_area,
                      bool other_is_crowd) {
    return ratio(fmin(room, fmin(area, other_area)), area, other_area, other_is_crowd) >= least;
}

double overlap_of(Object object, Object other, bool other_is_crowd, double least) {
    SilhouetteKind kind = kind_of(object), other_kind = kind_of(other);
    if (kind == SILHOUETTE_BOX || other_kind == SILHOUETTE_BOX) {
        const Box *a = box_of(object), *b = box_of(other);
        return ratio(shared_area(a, b), box_area(a), box_area(b), other_is_crowd);
    }
    double room = shared_area(reach_of(object), reach_of(other));
    if (!(room > 0))
        return 0;
    if (kind == SILHOUETTE_ORIENTED_BOX && other_kind == SILHOUETTE_ORIENTED_BOX) {
        const Silhouette *a = &object.set->items[object.index], *b = &other.set->items[other.index];
        return may_reach(least, room, a->area, b->area, other_is_crowd)
                   ? ratio(area_within_corners(a->corners, b->corners), a->area, b->area,
                           other_is_crowd)
                   : 0;
    }
    const Silhouette *a = filled(object), *b = filled(other);
    return may_reach(least, room, a->pixel_count, b->pixel_count, other_is_crowd)
               ? ratio((double)count_shared_pixels(&a->runs, &b->runs), a->pixel_count,
                       b->pixel_count, other_is_crowd)
               : 0;
}
