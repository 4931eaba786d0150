// Works out what each column of a table means, from a header row or from --columns.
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
    ROLE_CROWD,
    ROLE_DIFFICULT,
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
    bool files_are_ids;      // its header says that it holds ids
    Span repeated;           // a header that heads two columns
    // The table has an x3 column, so x1 y1 x2 y2 are corners of a polygon and not a box's edges.
    bool has_third_corner;
} Columns;

// The value of --columns. A zeroed struct means that the option was not given.
typedef struct {
    bool maps_headers;
    // This is set by the form `score,x,y,w,h`. Otherwise its count is 0.
    Columns order;
    // These are set by the form `class=cell_type`.
    Span headers[ROLE_COUNT];
    // This is the whole value if it has the form `class=cell_type`, for the headers that `_=`
    // skips.
    Span mapping;
} ColumnChoice;

// Parses the value of --columns. A bad value is a usage error.
bool column_choice_parse(ColumnChoice *choice, const char *text, Report *report);

// Returns a header that --columns skips but the cells lack, or else an empty span.
Span missing_skipped_header(const Span *cells, size_t count, const ColumnChoice *choice);

// Returns false unless the cells name the four columns of a box.
bool columns_from_header(const Span *cells, size_t count, const ColumnChoice *choice,
                         Columns *columns);

// Finds the column that holds a whole box in each cell, and sets `headers` to the headers that its
// four numbers would have. Returns NO_COLUMN if there is none.
size_t find_box_column(const Span *cells, size_t count, const ColumnChoice *choice,
                       Span headers[4]);

// Returns the four roles of a geometry, in the order horizontal, vertical, horizontal, vertical.
const Role *geometry_roles(Geometry geometry);
