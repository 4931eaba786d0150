// Satellite images often come with their RPC model in a text file. NAME.RPB has lines such as
// "lineOffset = 5;" and lists in parentheses, and NAME_RPC.TXT has lines such as "LINE_OFF: 5" and
// "LINE_NUM_COEFF_1: 0.1".
#pragma once

#include "codec/geo/georeference.h"

// Gives the draft the model in a file of either kind. Errors name `path`.
void read_rpc_file(Bytes bytes, const char *path, Georeference *draft, Report *report);
