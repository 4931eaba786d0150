#include "rects/formats/columns.h"

enum {
    MAX_HEADER_BYTES = 128,
};

// Where a table has several of a role's headers, the first listed wins.
static const char *const known_headers[ROLE_COUNT] = {
    [ROLE_LEFT] = "xmin minx left x1 xtl bbleft bboxleft bboxx x",
    [ROLE_TOP] = "ymin miny top y1 ytl bbtop bboxtop bboxy y",
    [ROLE_RIGHT] = "xmax maxx right x2 xbr",
    [ROLE_BOTTOM] = "ymax maxy bottom y2 ybr",
    [ROLE_WIDTH] = "w bbwidth bboxwidth bboxw boxwidth width",
    [ROLE_HEIGHT] = "h bbheight bboxheight bboxh boxheight height",
    [ROLE_CENTRE_X] = "cx xc xcenter centerx xcentre centrex",
    [ROLE_CENTRE_Y] = "cy yc ycenter centery ycentre centrey",
    [ROLE_FILE] = ("filename file image imagename imagepath filepath path imagefile fname img "
                   "imgname imgpath imageid frame"),
    [ROLE_CLASS] = "classname name label labelname class category classid categoryid",
    [ROLE_SCORE] = "score conf confidence",
    [ROLE_TRACK] = "track trackid",
    [ROLE_CROWD] = "iscrowd isgroupof crowd",
    [ROLE_DIFFICULT] = "difficult isdifficult",
    [ROLE_IMAGE_WIDTH] = "imagewidth imgwidth",
    [ROLE_IMAGE_HEIGHT] = "imageheight imgheight",
};

const Role *geometry_roles(Geometry geometry) {
    static const Role roles[][4] = {
        [GEOMETRY_EDGES] = {ROLE_LEFT, ROLE_TOP, ROLE_RIGHT, ROLE_BOTTOM},
        [GEOMETRY_CORNER_AND_SIZE] = {ROLE_LEFT, ROLE_TOP, ROLE_WIDTH, ROLE_HEIGHT},
        [GEOMETRY_CENTRE_AND_SIZE] = {ROLE_CENTRE_X, ROLE_CENTRE_Y, ROLE_WIDTH, ROLE_HEIGHT},
    };
    return roles[geometry];
}

// Strips punctuation and units from a header, so that `X_Min (px)` becomes `XMin`.
static Span bare_header(Span header, char buffer[MAX_HEADER_BYTES]) {
    header = trimmed(header);
    size_t length = 0;
    for (size_t i = 0; i < header.length && length < MAX_HEADER_BYTES; i++) {
        if (length && strchr("([", header.start[i]))
            break;
        if (!strchr(" _-.:*'\"", header.start[i]))
            buffer[length++] = header.start[i];
    }
    return (Span){buffer, length};
}

static bool header_is(Span header, const char *words) {
    char buffer[MAX_HEADER_BYTES];
    return index_among(bare_header(header, buffer), words) >= 0;
}

static bool same_header(Span a, Span b) {
    a = trimmed(a);
    return a.length == b.length && strncasecmp(a.start, b.start, a.length) == 0;
}

// Returns a header's role, or ROLE_COUNT if it is unknown. Among headers with the same role, the
// one with the lowest `rank` wins.
static Role role_of(Span header, bool counts_from_x0, int *rank) {
    static const char corners[] = "x0 y0 x1 y1";
    char buffer[MAX_HEADER_BYTES];
    header = bare_header(header, buffer);
    *rank = 0;
    if (counts_from_x0 && index_among(header, corners) >= 0)
        return geometry_roles(GEOMETRY_EDGES)[index_among(header, corners)];
    Role role = 0;
    while (role < ROLE_COUNT && (*rank = index_among(header, known_headers[role])) < 0)
        role++;
    return role;
}

static Columns no_columns(size_t count) {
    Columns columns = {.count = count};
    for (Role role = 0; role < ROLE_COUNT; role++)
        columns.of[role] = NO_COLUMN;
    return columns;
}

static bool has_geometry(const Columns *columns, Geometry geometry) {
    for (size_t i = 0; i < 4; i++)
        if (columns->of[geometry_roles(geometry)[i]] == NO_COLUMN)
            return false;
    return true;
}

static bool choose_geometry(Columns *columns) {
    for (Geometry geometry = GEOMETRY_CENTRE_AND_SIZE; geometry > GEOMETRY_NONE; geometry--)
        if (has_geometry(columns, geometry))
            columns->geometry = geometry;
    return columns->geometry != GEOMETRY_NONE;
}

static Role chosen_role(const ColumnChoice *choice, Span header) {
    Role role = 0;
    while (role < ROLE_COUNT &&
           !(choice->headers[role].length && same_header(header, choice->headers[role])))
        role++;
    return role;
}

static bool means_skip(Span name) {
    return index_among(name, "_ - skip") >= 0;
}

// Takes the next header that is skipped off `rest`, a part of --columns. It is empty at the end.
static Span take_skipped_header(Span *rest) {
    while (rest->length) {
        Span header = take_until(rest, ',');
        if (means_skip(trimmed(take_until(&header, '='))))
            return trimmed(header);
    }
    return span_of("");
}

static bool is_skipped(const ColumnChoice *choice, Span cell) {
    Span rest = choice->mapping, header;
    while ((header = take_skipped_header(&rest)).length)
        if (same_header(cell, header))
            return true;
    return false;
}

Span missing_skipped_header(const Span *cells, size_t count, const ColumnChoice *choice) {
    Span rest = choice->mapping, header;
    while ((header = take_skipped_header(&rest)).length) {
        size_t i = 0;
        while (i < count && !same_header(cells[i], header))
            i++;
        if (i == count)
            break;
    }
    return header;
}

static void note_file_header(Columns *columns, Span header) {
    columns->files_are_ids |= header_is(header, "imageid");
    columns->files_are_numbered |= header_is(header, "imageid frame");
}

bool columns_from_header(const Span *cells, size_t count, const ColumnChoice *choice,
                         Columns *columns) {
    *columns = no_columns(count);
    bool counts_from_x0 = false;
    for (size_t i = 0; i < count; i++)
        counts_from_x0 |= header_is(cells[i], "x0");

    int best[ROLE_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        int rank = 0;
        Role role = chosen_role(choice, cells[i]);
        if (role == ROLE_COUNT) {
            role = role_of(cells[i], counts_from_x0, &rank);
            if (role == ROLE_COUNT || choice->headers[role].length || is_skipped(choice, cells[i]))
                continue;
        }
        bool is_taken = columns->of[role] != NO_COLUMN;
        if (is_taken && rank == best[role])
            columns->repeated = cells[i];
        if (!is_taken || rank < best[role]) {
            columns->of[role] = i;
            best[role] = rank;
        }
    }
    if (!choose_geometry(columns))
        return false;

    for (size_t i = 0; i < count; i++) {
        columns->has_third_corner |= header_is(cells[i], "x3") &&
                                     !choice->headers[ROLE_RIGHT].length &&
                                     columns->geometry == GEOMETRY_EDGES &&
                                     header_is(cells[columns->of[ROLE_RIGHT]], "x1 x2");
        // A table with a `members` column comes from grouprects, which writes ids and frame numbers
        // to the file column unchanged.
        columns->files_are_numbered |= header_is(cells[i], "members");
        if (i == columns->of[ROLE_FILE])
            note_file_header(columns, cells[i]);
        Role role = header_is(cells[i], "width")    ? ROLE_IMAGE_WIDTH
                    : header_is(cells[i], "height") ? ROLE_IMAGE_HEIGHT
                                                    : ROLE_COUNT;
        if (columns->geometry == GEOMETRY_EDGES && role != ROLE_COUNT &&
            columns->of[role] == NO_COLUMN && !choice->headers[role].length &&
            !is_skipped(choice, cells[i]))
            columns->of[role] = i;
    }
    return true;
}

size_t find_box_column(const Span *cells, size_t count, const ColumnChoice *choice,
                       Span headers[4]) {
    static const char *const names[] = {"xmin", "ymin", "xmax", "ymax", "w", "h", "cx", "cy"};
    size_t column = NO_COLUMN;
    Role chosen = ROLE_COUNT;
    for (size_t i = 0; i < count && chosen == ROLE_COUNT; i++) {
        if (chosen_role(choice, cells[i]) <= ROLE_CENTRE_Y)
            chosen = chosen_role(choice, cells[column = i]);
        else if (column == NO_COLUMN && !is_skipped(choice, cells[i]) &&
                 header_is(cells[i],
                           "bbox bboxes box boxes boundingbox xywh xyxy bboxxywh bboxxyxy"))
            column = i;
    }
    if (column == NO_COLUMN)
        return column;
    bool is_edges = chosen == ROLE_COUNT ? header_is(cells[column], "xyxy bboxxyxy")
                                         : chosen == ROLE_RIGHT || chosen == ROLE_BOTTOM;
    const Role *roles = geometry_roles(is_edges ? GEOMETRY_EDGES
                                       : chosen == ROLE_CENTRE_X || chosen == ROLE_CENTRE_Y
                                           ? GEOMETRY_CENTRE_AND_SIZE
                                           : GEOMETRY_CORNER_AND_SIZE);
    for (size_t i = 0; i < 4; i++)
        headers[i] = roles[i] == chosen ? cells[column] : span_of(names[roles[i]]);
    return column;
}

bool column_choice_parse(ColumnChoice *choice, const char *text, Report *report) {
    bool maps_headers = strchr(text, '='), counts_from_x0 = strcasestr(text, "x0");
    *choice = (ColumnChoice){.maps_headers = maps_headers,
                             .order = no_columns(0),
                             .mapping = span_of(maps_headers ? text : "")};
    for (Span rest = span_of(text); rest.length;) {
        Span header = take_until(&rest, ','), name = trimmed(take_until(&header, '='));
        header = trimmed(header);
        if (maps_headers && !header.length)
            return fail_as(report, FAILURE_USAGE,
                           "--columns gives no header for '%.*s'; give either an order, as in "
                           "score,x,y,w,h, or headers, as in class=cell_type,score=p",
                           QUOTED(name));
        size_t column = maps_headers ? NO_COLUMN : choice->order.count++;
        if ((!maps_headers && !name.length) || means_skip(name))
            continue;
        int rank;
        Role role = role_of(name, counts_from_x0, &rank);
        if (role == ROLE_COUNT)
            return fail_as(report, FAILURE_USAGE,
                           "--columns does not know '%.*s'; use x, y, w, h, xmin, ymin, xmax, "
                           "ymax, cx, cy, file, class, score, track, or _ to skip one",
                           QUOTED(name));
        if (choice->order.of[role] != NO_COLUMN || choice->headers[role].length)
            return fail_as(report, FAILURE_USAGE, "--columns has '%.*s' twice", QUOTED(name));
        choice->order.of[role] = column;
        choice->headers[role] = header;
        note_file_header(&choice->order, name);
    }
    if (!maps_headers && !choose_geometry(&choice->order))
        return fail_as(report, FAILURE_USAGE,
                       "--columns does not place a box; it needs x,y,w,h or xmin,ymin,xmax,ymax "
                       "or cx,cy,w,h");
    return true;
}
