#include "rects/formats/geojson.h"

#include "rects/formats/traced_object.h"

#define TYPE_NAMES                                                                                 \
    "Point MultiPoint LineString MultiLineString Polygon MultiPolygon GeometryCollection Feature " \
    "FeatureCollection"

typedef enum {
    TYPE_UNKNOWN = -1,
    TYPE_POINT,
    TYPE_POINTS,
    TYPE_LINE,
    TYPE_LINES,
    TYPE_POLYGON,
    TYPE_POLYGONS,
    TYPE_GEOMETRIES,
    TYPE_FEATURE,
    TYPE_FEATURES,
} Type;

// This is how deeply the lists of each type's coordinates nest.
static const int nesting_of[] = {[TYPE_POINT] = 1, [TYPE_POINTS] = 2,  [TYPE_LINE] = 2,
                                 [TYPE_LINES] = 3, [TYPE_POLYGON] = 3, [TYPE_POLYGONS] = 4};

typedef enum {
    PATH_OUTLINE,
    PATH_HOLE,
    PATH_LINE,
    PATH_POINTS,
} PathRole;

// What the file has shown so far of whether its coordinates are degrees.
typedef struct {
    Bounds bounds;
    double longest_side;
    bool has_negative_object, has_fine_decimals, is_from_qupath;
} UnitClues;

typedef struct {
    JsonFile *file;
    JsonCursor *json;
    Reader *reader;
    // These are the lists of positions of the present feature, and the role of each.
    Rings paths;
    ARRAY_OF(uint8_t) roles;
    Rings polygon;
    JsonScratch class_name;
    size_t stubs;
    UnitClues clues;
    double plane[2]; // the z and t of the last geometry, or NAN
    bool has_several_planes;
    bool has_classification; // A file with that property is meant for QuPath, whoever wrote it.
} GeoJson;

// The members of an object that matter once it has ended. Each span is empty if it lacks that one.
typedef struct {
    const char *start;
    Type type;
    Span type_name, plane, nucleus, children;
    Span classification, label, name, score;
    bool has_coordinates;
    int nesting; // It is 0 if the coordinates hold no number.
    size_t first_path;
} Members;

static Type type_of(Span value) {
    return index_among(json_unquoted(value), TYPE_NAMES);
}

bool is_geojson(Span text) {
    JsonCursor json = json_cursor(text);
    json.skims_numbers = true;
    if ((json_peek(&json) == '[' && !json_enter(&json)) || json_peek(&json) != '{')
        return false;
    Type type = TYPE_UNKNOWN;
    bool has_geometry = false;
    FOR_JSON_MEMBERS (&json) {
        Span key = json_take_key(&json);
        if (index_among(key, "images annotations categories shapes image_id category_id") >= 0)
            return false;
        has_geometry |= index_among(key, "coordinates geometries") >= 0;
        Span value = json_take_value(&json);
        type = span_is(key, "type") ? type_of(value) : type;
        if (type >= TYPE_FEATURE)
            return true;
    }
    return type != TYPE_UNKNOWN && has_geometry;
}

static size_t line_at(const GeoJson *geo, const char *position) {
    return json_file_line(geo->file, position);
}

static void stop_on_failure(GeoJson *geo) {
    if (failed(geo->reader->report))
        json_stop(geo->json, "");
}

static void refuse(GeoJson *geo, const char *position, const char *cause) {
    if (!geo->json->fault)
        FAIL_AT_LINE(geo->reader, line_at(geo, position), "%s", cause);
    stop_on_failure(geo);
}

static void add_position(GeoJson *geo, Vertex vertex, size_t numbers) {
    const char *at = geo->json->at;
    if (numbers < 2)
        refuse(geo, at, "a position has only one number; give it x and y");
    else if (!is_sound_vertex(vertex))
        refuse_unsound_vertex(geo->reader, line_at(geo, at));
    else if (geo->paths.vertices.count > MAX_VERTICES)
        refuse_large_shape(geo->reader, line_at(geo, at), MAX_VERTICES, "vertices");
    else
        (void)ARRAY_APPEND(geo->paths.vertices, vertex, geo->reader->report);
}

static void end_path(GeoJson *geo) {
    if (ARRAY_RESERVE(geo->roles, 1, geo->reader->report) &&
        end_ring(&geo->paths, geo->reader->report))
        geo->roles.items[geo->roles.count++] = PATH_HOLE;
}

// Returns how deeply the lists nest, which is 1 for a position and 0 if they hold no number. The
// type may come later, so the paths get the roles that they would have in polygons.
static int take_coordinates(GeoJson *geo) {
    JsonCursor *json = geo->json;
    size_t numbers = 0, first_path = geo->roles.count;
    Vertex vertex = {0};
    int nesting = 0;
    FOR_JSON_ITEMS (json) {
        int own = 1;
        double number = 0;
        if (json_peek(json) == '[') {
            own = take_coordinates(geo);
            own += own > 0;
        } else if (!json_take_number(json, &number)) {
            refuse(geo, json->at,
                   "\"coordinates\" holds something that is not a number; correct it");
        } else if (numbers < 2) {
            vertex.at[numbers++] = number;
        }
        if (own && nesting && own != nesting)
            refuse(geo, json->at, "the lists of \"coordinates\" nest unevenly; correct them");
        nesting = own ? own : nesting;
    }
    if (json->fault)
        return 0;
    if (nesting == 1)
        add_position(geo, vertex, numbers);
    else if (nesting == 2)
        end_path(geo);
    else if (nesting == 3)
        geo->roles.items[first_path] = PATH_OUTLINE;
    stop_on_failure(geo);
    return nesting;
}

static void note_plane(GeoJson *geo, Span plane) {
    for (size_t i = 0; i < 2; i++) {
        double number = 0;
        if (plane.length)
            json_number_of(json_member_of(plane, i ? "t" : "z"), &number);
        geo->has_several_planes |= !isnan(geo->plane[i]) && geo->plane[i] != number;
        geo->plane[i] = number;
    }
}

static void end_geometry(GeoJson *geo, const Members *members) {
    Type type = members->type;
    if (!members->has_coordinates)
        refuse(geo, members->start, "a geometry has no list of \"coordinates\"; add it");
    else if (members->nesting && members->nesting != nesting_of[type])
        FAIL_AT_LINE(geo->reader, line_at(geo, members->start),
                     "the \"coordinates\" of a %.*s are lists that nest %d deep, but these nest %d "
                     "deep; correct them or the \"type\"",
                     QUOTED(json_unquoted(members->type_name)), nesting_of[type], members->nesting);
    for (size_t i = members->first_path; i < geo->roles.count && type < TYPE_POLYGON; i++)
        geo->roles.items[i] = type < TYPE_LINE ? PATH_POINTS : PATH_LINE;
    note_plane(geo, members->plane);
}

static void note_unread(GeoJson *geo, Span key, Span value) {
    if (geo->reader->options->notes_unread_fields && !span_is(value, "null"))
        names_add(&geo->reader->list->unread_fields, key, geo->reader->report);
}

static void take_properties(GeoJson *geo, Members *members) {
    Span *const read[] = {&members->classification, &members->label, &members->label,
                          &members->name,           &members->score, &members->score,
                          &members->children};
    FOR_JSON_MEMBERS (geo->json) {
        Span key = json_take_key(geo->json), value = json_take_value(geo->json);
        int known =
            index_among(key, "classification class label name score confidence childObjects");
        geo->has_classification |= span_is(key, "classification");
        if (known >= 0)
            *read[known] = value;
        else if (index_among(key, "objectType object_type isLocked") >= 0)
            geo->clues.is_from_qupath = true;
        else
            note_unread(geo, key, value);
    }
}

// Since QuPath 0.4, a class such as "Tumor: Positive" is a list of "names".
static uint32_t class_of(GeoJson *geo, const Members *members) {
    Report *report = geo->reader->report;
    Span stated = members->classification, name = stated;
    if (stated.length && stated.start[0] == '{') {
        name = json_member_of(stated, "name");
        name = name.length ? name : json_member_of(stated, "names");
    }
    JsonScratch *joined = &geo->class_name;
    JsonCursor names = json_cursor(name);
    joined->count = 0;
    if (json_peek(&names) == '[')
        FOR_JSON_ITEMS (&names) {
            Span word = json_file_text(geo->file, json_take_value(&names));
            if (!word.length || !ARRAY_RESERVE(*joined, word.length + 2, report))
                continue;
            char *end = mempcpy(joined->items + joined->count, ": ", joined->count ? 2 : 0);
            joined->count = (size_t)((char *)mempcpy(end, word.start, word.length) - joined->items);
        }
    Span text =
        joined->count ? (Span){joined->items, joined->count} : json_file_text(geo->file, name);
    text = text.length ? text : json_file_text(geo->file, members->label);
    if (!text.length)
        text = json_file_text(geo->file, members->name);
    else if (members->name.length)
        note_unread(geo, span_of("name"), members->name);
    return box_list_class(geo->reader->list, text, report);
}

static void trace_polygons(GeoJson *geo, TracedObject *object) {
    bool has_outline = false;
    for (size_t i = 0; i < geo->roles.count; i++) {
        PathRole role = geo->roles.items[i];
        if (role != PATH_OUTLINE && role != PATH_HOLE)
            continue;
        const Vertex *vertices = ring_vertices(&geo->paths, i);
        size_t count = open_length(vertices, ring_length(&geo->paths, i));
        if (role == PATH_OUTLINE) {
            trace_polygon(object, &geo->polygon);
            has_outline = count >= 3;
        }
        if (has_outline && count >= 3)
            add_turned_ring(&geo->polygon, vertices, count, role == PATH_HOLE, geo->reader->report);
        else
            geo->stubs++;
    }
    trace_polygon(object, &geo->polygon);
}

static void trace_lines(GeoJson *geo, TracedObject *object) {
    for (size_t i = 0; i < geo->roles.count; i++) {
        size_t count = ring_length(&geo->paths, i);
        if (geo->roles.items[i] == PATH_LINE && count >= 2)
            trace_line(object, ring_vertices(&geo->paths, i), count);
        else
            geo->stubs += geo->roles.items[i] == PATH_LINE;
    }
}

static void note_clues(UnitClues *clues, const Box *box) {
    const double edges[] = {box->left, box->top, box->right, box->bottom};
    clues->bounds =
        joined_bounds(clues->bounds, (Bounds){{box->left, box->top}, {box->right, box->bottom}});
    clues->longest_side =
        fmax(clues->longest_side, fmax(box->right - box->left, box->bottom - box->top));
    clues->has_negative_object |= box->right < -1 || box->bottom < -1;
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        clues->has_fine_decimals |= fabs(1000 * edges[i] - round(1000 * edges[i])) > 1e-4;
}

// The polygons of a feature are one object, its lines another, and each point one more.
static void add_objects(GeoJson *geo, const Members *members) {
    BoxList *list = geo->reader->list;
    size_t had = list->boxes.count;
    uint32_t class_number = class_of(geo, members);
    TracedObject object = traced_object(geo->reader, line_at(geo, members->start));
    trace_polygons(geo, &object);
    end_traced_object(&object, class_number);
    trace_lines(geo, &object);
    end_traced_object(&object, class_number);
    for (size_t i = 0; i < geo->roles.count; i++)
        for (size_t k = 0; geo->roles.items[i] == PATH_POINTS && k < ring_length(&geo->paths, i);
             k++) {
            trace_point(&object, ring_vertices(&geo->paths, i)[k]);
            end_traced_object(&object, class_number);
        }
    double score;
    for (Box *box = list->boxes.items; had < list->boxes.count; had++) {
        note_clues(&geo->clues, &box[had]);
        if (json_number_of(members->score, &score)) {
            box_set_score(&box[had], score);
            list->has_scores = true;
        }
    }
    geo->paths.vertices.count = geo->paths.ends.count = geo->roles.count = 0;
}

static void take_value(GeoJson *geo, bool is_part);

// Reads a value that was passed over before.
static void take_again(GeoJson *geo, Span value, bool is_part) {
    JsonCursor json = json_cursor(value), *outer = geo->json;
    if (!value.length || outer->fault)
        return;
    geo->json = &json;
    take_value(geo, is_part);
    geo->json = outer;
    stop_on_failure(geo);
}

static void take_member(GeoJson *geo, Members *members) {
    JsonCursor *json = geo->json;
    Span key = json_take_key(json);
    char first = json_peek(json);
    if (span_is(key, "coordinates") && first == '[') {
        members->has_coordinates = true;
        members->nesting = take_coordinates(geo);
        if (members->nesting == 1)
            end_path(geo);
    } else if (span_is(key, "geometry") || span_is(key, "geometries")) {
        take_value(geo, true);
    } else if (span_is(key, "features")) {
        take_value(geo, false);
    } else if (span_is(key, "properties") && first == '{') {
        take_properties(geo, members);
    } else {
        Span value = json_take_value(json);
        if (span_is(key, "type"))
            members->type = type_of(members->type_name = value);
        else if (span_is(key, "plane"))
            members->plane = value;
        else if (span_is(key, "nucleusGeometry"))
            members->nucleus = value;
        else if (span_is(key, "crs") && first != 'n')
            refuse(geo, json->at,
                   "this GeoJSON names a coordinate reference system (\"crs\"), so its coordinates "
                   "are places on a map; convert them to the image's pixels, and remove \"crs\"");
    }
}

// `is_part` says that the object is the geometry of a feature, or a member of that.
static void take_object(GeoJson *geo, bool is_part) {
    Members members = {
        .start = geo->json->at, .type = TYPE_UNKNOWN, .first_path = geo->roles.count};
    FOR_JSON_MEMBERS (geo->json)
        take_member(geo, &members);
    if (geo->json->fault)
        return;
    if (members.type == TYPE_UNKNOWN)
        refuse(geo, members.start,
               "an object has no \"type\" that GeoJSON knows, such as Feature or Polygon; correct "
               "it");
    else if (members.type < TYPE_GEOMETRIES)
        end_geometry(geo, &members);
    else if (members.has_coordinates)
        refuse(geo, members.start, "\"coordinates\" stands outside a geometry; move it into one");
    if (is_part || failed(geo->reader->report))
        return;
    if (!geo->roles.count)
        take_again(geo, members.nucleus, true);
    else if (members.nucleus.length)
        note_unread(geo, span_of("nucleusGeometry"), members.nucleus);
    if (geo->roles.count && !failed(geo->reader->report))
        add_objects(geo, &members);
    take_again(geo, members.children, false);
}

static void take_value(GeoJson *geo, bool is_part) {
    JsonCursor *json = geo->json;
    char first = json_peek(json);
    if (first == '{')
        take_object(geo, is_part);
    else if (first == '[')
        FOR_JSON_ITEMS (json)
            take_value(geo, is_part);
    else if (!span_is(json_take_value(json), "null"))
        refuse(geo, json->at, "a feature or geometry is not a JSON object; correct it");
    stop_on_failure(geo);
}

// The pixels of a small image lie within the range of degrees too, so that alone proves nothing.
static bool is_in_degrees(const UnitClues *clues) {
    Bounds bounds = clues->bounds;
    return fmax(-bounds.from[0], bounds.to[0]) <= 180 &&
           fmax(-bounds.from[1], bounds.to[1]) <= 90 &&
           (clues->has_negative_object || (clues->longest_side > 0 && clues->longest_side < 1) ||
            (clues->has_fine_decimals && !clues->is_from_qupath));
}

static void finish(GeoJson *geo) {
    Reader *reader = geo->reader;
    if (reader->options->format != BOXES_GEOJSON && is_in_degrees(&geo->clues))
        FAIL_AT_LINE(reader, 0,
                     "its coordinates seem to be longitudes and latitudes; convert them to the "
                     "image's pixels, or add --rects-format geojson if they are pixels");
    reader->list->is_of_one_image = true;
    reader->list->counts_from_scan_corner = geo->clues.is_from_qupath || geo->has_classification;
    warn_of_stubs(reader, geo->stubs);
    if (geo->has_several_planes)
        add_warning(reader->report,
                    "%s has objects on several Z or T planes, and all of them were read; export "
                    "one plane at a time to keep them apart",
                    reader->file.name);
}

void take_geojson(JsonFile *file) {
    Reader *reader = file->reader;
    GeoJson geo = {.file = file,
                   .json = &file->json,
                   .reader = reader,
                   .clues.bounds = EMPTY_BOUNDS,
                   .plane = {NAN, NAN}};
    if (box_list_entry(reader->list, span_of(""), reader->report) != NO_NAME)
        take_value(&geo, false);
    if (!failed(reader->report) && !file->json.fault)
        finish(&geo);
    stop_on_failure(&geo);
    rings_release(&geo.paths);
    rings_release(&geo.polygon);
    free(geo.roles.items);
    free(geo.class_name.items);
}
