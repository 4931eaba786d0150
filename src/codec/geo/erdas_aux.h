// ERDAS and older versions of ArcGIS describe an image in a binary .aux file. ncvtool does not read
// its values, but finds out what kinds of thing it states, so that no result loses them unnoticed.
#pragma once

#include "codec/cursor.h"

bool is_erdas_aux(Bytes file);
bool erdas_aux_states_place(Bytes file);
bool erdas_aux_states_crs(Bytes file);
