#include "codec/tiff/truncation.h"

#include <stdio.h>
#include <tiffio.h>

#include "base/mapping.h"
#include "codec/flaws.h"
#include "codec/joined.h"
#include "codec/tiff/tags.h"

enum {
    // Tags that point to directories, such as EXIF data or overviews, are followed to this depth.
    MAX_NESTING = 3,
    MAX_PADDING = 8,           // GDAL puts four bytes after the last tile.
    MAX_DIRECTORIES = 1 << 20, // the same limit as libtiff's
};

// Names what a result would lose with this tag of its page, or gives NULL if it would lose nothing.
static const char *loss_of_tag(unsigned tag, const ReadOptions *options) {
    switch (tag) {
    case TAG_GDAL_NODATA:
        return options->nodata.is_set ? NULL : "no-data value";
    case TAG_PIXEL_SCALE:
    case TAG_TIE_POINTS:
    case TAG_TRANSFORMATION:
    case TAG_GEO_KEYS:
    case TAG_GEO_DOUBLES:
    case TAG_GEO_TEXT:
    case TIFFTAG_RPCCOEFFICIENT:
        return "georeferencing";
    case TAG_GDAL_METADATA:
        return "GDAL metadata";
    case TIFFTAG_ICCPROFILE:
        return "colour profile";
    case TIFFTAG_COLORMAP:
        return "palette";
    case TIFFTAG_ORIENTATION:
        return options->ignore_orientation ? NULL : "orientation";
    case TIFFTAG_STRIPOFFSETS:
    case TIFFTAG_STRIPBYTECOUNTS:
    case TIFFTAG_TILEOFFSETS:
    case TIFFTAG_TILEBYTECOUNTS:
        return "list of tiles or strips";
    case TIFFTAG_JPEGTABLES:
    case TIFFTAG_YCBCRCOEFFICIENTS:
    case TIFFTAG_REFERENCEBLACKWHITE:
        return "table for decoding colours";
    default:
        return NULL;
    }
}

bool tiff_check_own_tags(const Source *source, size_t offset, Report *report) {
    RawDirectory directory = tiff_directory_at(source->file, offset);
    for (size_t i = 0; i < directory.entry_count; i++) {
        RawEntry entry = tiff_entry_at(source->file, directory, i);
        const char *loss = entry.is_cut_off ? loss_of_tag(entry.tag, &source->options) : NULL;
        if (loss)
            return fail(report,
                        "truncated tif file: its %s (tag %u) lies past the end of the file; copy "
                        "or export it again",
                        loss, entry.tag);
    }
    return true;
}

typedef struct {
    Bytes file;
    bool is_strict;
    size_t own_directory;
    size_t page; // the page that is being searched
    // A crafted file can lead to the same bytes again and again. The search ends when it has
    // looked at as many bytes as the file has, or at too many directories.
    size_t bytes_left, directories_left;
    size_t end; // Nothing that the search has met lies beyond this offset.
    MappedWalk walk;
    char flaw[128]; // describes the first flaw that was found
} Search;

static bool goes_on(const Search *search) {
    return !search->flaw[0] && search->bytes_left && search->directories_left;
}

static void spend(Search *search, size_t bytes) {
    search->bytes_left -= min_size(bytes, search->bytes_left);
}

static void reach(Search *search, size_t offset, size_t size) {
    search->end = max_size(search->end,
                           min_size(offset, search->file.size) + min_size(size, search->file.size));
}

static void note_lost_part(Search *search, const char *part) {
    snprintf(search->flaw, sizeof search->flaw, "%s of page %zu lies past the end of the file",
             part, search->page);
}

// A slide lists up to millions of tiles, so only a strict reading looks at them all. Otherwise the
// last one stands for the rest, since writers store them in order.
static void search_chunks(Search *search, size_t directory, unsigned offsets_tag,
                          unsigned sizes_tag) {
    RawTag offsets = tiff_find_tag(search->file, directory, offsets_tag),
           sizes = tiff_find_tag(search->file, directory, sizes_tag);
    size_t count = min_size(tiff_value_count(offsets), tiff_value_count(sizes));
    if (count)
        reach(search, tiff_value_at(search->file, offsets, count - 1),
              tiff_value_at(search->file, sizes, count - 1));
    // Decoding the page that is being read will show whether its pixels are there.
    if (directory == search->own_directory && !search->is_strict)
        return;
    for (size_t i = search->is_strict || !count ? 0 : count - 1; i < count && goes_on(search);
         i++) {
        spend(search, 1);
        if (tiff_value_at(search->file, sizes, i) >
            bytes_from(search->file, tiff_value_at(search->file, offsets, i)).size)
            note_lost_part(search, "a tile or strip");
    }
}

static bool points_to_directories(unsigned tag) {
    return tag == TIFFTAG_SUBIFD || tag == TIFFTAG_EXIFIFD || tag == TIFFTAG_GPSIFD ||
           tag == TIFFTAG_INTEROPERABILITYIFD;
}

// Searches one directory and its subdirectories, and returns the offset of the next directory.
static size_t search_directory(Search *search, size_t offset, size_t nesting) {
    RawDirectory directory = tiff_directory_at(search->file, offset);
    mapped_walk_to(&search->walk, bytes_from(search->file, offset).data);
    if (directory.is_cut_off)
        note_lost_part(search, nesting ? "a subdirectory" : "the directory");
    for (size_t i = 0; i < directory.entry_count && goes_on(search); i++) {
        RawEntry entry = tiff_entry_at(search->file, directory, i);
        if (entry.is_cut_off) {
            char part[16];
            snprintf(part, sizeof part, "tag %u", entry.tag);
            note_lost_part(search, part);
        }
        if (entry.raw.values.size)
            reach(search, (size_t)(entry.raw.values.data - search->file.data),
                  entry.raw.values.size);
        if (!points_to_directories(entry.tag) || nesting == MAX_NESTING)
            continue;
        for (size_t j = 0; j < tiff_value_count(entry.raw) && goes_on(search); j++) {
            size_t child = tiff_value_at(search->file, entry.raw, j);
            spend(search, 1);
            if (child)
                search_directory(search, child, nesting + 1);
        }
    }
    search_chunks(search, offset, TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS);
    search_chunks(search, offset, TIFFTAG_TILEOFFSETS, TIFFTAG_TILEBYTECOUNTS);
    reach(search, directory.end, 0);
    spend(search, directory.end - offset);
    search->directories_left -= search->directories_left > 0;
    return directory.next;
}

static Search search_file(Bytes file, bool is_strict, size_t own_directory) {
    Search search = {.file = file,
                     .is_strict = is_strict,
                     .own_directory = own_directory,
                     .bytes_left = file.size,
                     .directories_left = MAX_DIRECTORIES};
    for (size_t offset = tiff_first_directory(file); offset && goes_on(&search); search.page++)
        offset = search_directory(&search, offset, 0);
    return search;
}

// Tiles that are out of order may lie beyond the end that was found, and may be JPEG files of their
// own. So the end is trusted only if nothing follows it, or another TIFF does after a little
// padding.
static Bytes after_search(const Search *search) {
    Bytes rest = bytes_from(search->file, search->end);
    for (size_t padding = 0; padding < MAX_PADDING && search->end && !search->flaw[0]; padding++)
        if (padding == rest.size || tiff_has_signature(bytes_from(rest, padding)))
            return bytes_from(rest, padding);
    return (Bytes){0};
}

Bytes tiff_after_end(Bytes bytes) {
    Search search = search_file(bytes, false, 0);
    return after_search(&search);
}

bool tiff_check_truncation(const Source *source, size_t directory, Report *report) {
    Search search = search_file(source->file, source->options.is_strict, directory);
    return search.flaw[0] ? note_damage(&source->options, report, "tif", "%s", search.flaw)
                          : check_not_joined(after_search(&search), report);
}
