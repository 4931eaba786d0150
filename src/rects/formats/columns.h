// Which column of a table means what: from a header row, or from --columns.
#pragma once

#include "base/report.h"
#include "rects/span.h"

typedef enum {
    ROLE_LEFT,
    ROLE_TOP,
    ROLE_RIGHT,
    ROLE_BOTTOM,
    ROLE_WIDTH,
    ROLE_HEIGHT,
    ROLE_CENTRE_X,
    ROLE_CENTRE_Y,
    ROLE_FILE,
    ROLE_CLASS,
    ROLE_SCORE,
    ROLE_TRACK,
    ROLE_IMAGE_WIDTH,
    ROLE_IMAGE_HEIGHT,
    ROLE_COUNT,
} Role;

#define NO_COLUMN SIZE_MAX

// What four columns say about a box.
typedef enum {
    GEOMETRY_NONE,
    GEOMETRY_EDGES,
    GEOMETRY_CORNER_AND_SIZE,
    GEOMETRY_CENTRE_AND_SIZE,
} Geometry;

typedef struct {
    size_t of[ROLE_COUNT]; // NO_COLUMN where there is none
    size_t count;
    Geometry geometry;
    bool files_are_numbered; // the file column may hold ids or frames
    Span repeated;           // a header that heads two columns
    bool has_third_corner;   // so x1 y1 x2 y2 are not a box's edges
} Columns;

// --columns. Zero is not given.
typedef struct {
    bool maps_headers;
    Columns order;            // from `score,x,y,w,h`; else its count is 0
    Span headers[ROLE_COUNT]; // from `class=cell_type`
} ColumnChoice;

// Fails as wrong usage.
bool column_choice_parse(ColumnChoice *choice, const char *text, Report *report);

// False unless the cells name the four columns of a box.
bool columns_from_header(const Span *cells, size_t count, const ColumnChoice *choice,
                         Columns *columns);

// For a table whose boxes stand in one cell each: finds that column, and gives the headers that its
// four numbers would have. NO_COLUMN if there is none.
size_t find_box_column(const Span *cells, size_t count, const ColumnChoice *choice,
                       Span headers[4]);

// The four roles of a geometry: x, y, x, y.
const Role *geometry_roles(Geometry geometry);
