// Units of length, and which of them each CRS has in version 11.022 of EPSG's dataset.
#pragma once

// These are EPSG's codes for units of length.
enum {
    METRE = 9001,
    FOOT = 9002,
    US_SURVEY_FOOT = 9003,
    KILOMETRE = 9036,
    BRITISH_FOOT = 9095,
};

typedef struct {
    unsigned code;
    double metres;
    const char *name, *proj_name, *mapinfo_name;
} LengthUnit;

// These are the common units. The list ends with a code of 0.
extern const LengthUnit length_units[];
// Returns NULL for a unit that is not among them.
const LengthUnit *length_unit(unsigned code);

// Both return METRE for a code that they do not know.
unsigned unit_of_projected_crs(unsigned code);
unsigned unit_of_vertical_crs(unsigned code);
