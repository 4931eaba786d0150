// Some slides are many files, of which several look like images. One of those shows the label.
#pragma once

#include "flow/input.h"
#include "rects/names.h"

// Removes the inputs that belong to a slide which is an input too. It looks only at those from the
// index `first` on, which the search of one folder has found.
bool leave_out_files_of_slides(InputList *inputs, size_t first, Report *report);

// Whether the file is Hamamatsu's VMS or VMU, which names the other files of its slide.
bool is_slide_index(const char *path);
// Whether the file is named as Hamamatsu's scanners name the picture that shows the label.
bool is_named_like_label(const char *path);

// Reads through the archive, and adds the members that its slides name to `owned`.
bool list_members_of_slides(const char *archive, Names *owned, Report *report);
bool is_file_of_slide(const char *path, const Names *owned);
