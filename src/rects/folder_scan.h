// Reads every box file of a folder, several at a time.
#pragma once

#include "rects/folder.h"
#include "rects/formats/options.h"

typedef struct {
    uint32_t stem;
    BoxList list;  // It is empty if the file cannot be read.
    Report report; // This has what reading the file gave.
} ScannedFile;

// Returns false to end the scan.
typedef bool (*FileVisitor)(void *context, ScannedFile *file, Report *report);

// Gives the files to `visit` in their order, on the calling thread, until `report` fails. A bad
// box file is reported with its image, so a visitor passes on only failures of the system.
void scan_box_folder(const BoxFolder *folder, const BoxOptions *options, FileVisitor visit,
                     void *context, Report *report);
