// Some slides are many files, of which several look like images. One of those shows the label.
#pragma once

#include "flow/input.h"

// Removes the inputs that belong to a slide which is an input too. It looks only at those from the
// index `first` on, which the search of one folder has found.
bool leave_out_files_of_slides(InputList *inputs, size_t first, Report *report);
