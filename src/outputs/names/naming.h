// What -o means. Every form of it becomes one template, from which each output gets its path.
#pragma once

#include "commands/job.h"
#include "flow/input.h"

typedef struct {
    char template[2 * PATH_MAX]; // Each placeholder in it is a NUL and a letter.
    size_t length;
    char folder[PATH_MAX];  // The template starts with this folder, which may be "".
    const Codec *format;    // It is NULL if each result's type decides.
    bool has_stem;          // Outputs are named after their inputs.
    bool may_clash;         // Fields run together, so results of two inputs could get one name.
    bool is_named;          // The user gave the names, or they end as only ncvtool's do.
    bool chooses_extension; // The template ends in an extension that the user did not spell.
    // If results are packed, the template has the pack's path up to here, and then that of a
    // member.
    size_t pack_length;
    size_t shard;
    bool has_archive; // The template has {archive}.
    bool spells_ome;  // The user has written ".ome" into the template.
    bool is_data_set; // Results lie below the images folder of a set that is exported.
    bool is_stream;   // It is standard output, a pipe or a device, which takes one result.
} Naming;

bool naming_open(Naming *naming, const Job *job, Report *report);

// In a pattern, these stand for any level, any value of another field, and any extension.
#define ANY_LEVEL "\1"
#define ANY_EXTENSION "\2"
#define ANY_VALUE "\3"

// Without a result, this gives a pattern. An archive has no path but that of its own tar. Returns
// false if there is none, or if it would be too long.
bool naming_expand(const Naming *naming, const Input *input, const Result *result,
                   const char *extension, char path[PATH_MAX]);

// Writes the path of the tar or stack. `archive` is NULL unless each archive has its own.
bool naming_expand_pack(const Naming *naming, const Input *archive, char path[PATH_MAX]);

// Sets `is_in_place` of each input whose result would have its folder and its stem.
void mark_inputs_in_place(const Naming *naming, InputList *inputs);

// Whether the input's results, if they are TIFFs, get a name such as a.ome.tif.
bool gives_ome_name(const Naming *naming, const Input *input);

// Whether the names of one input's results differ by a level, a number, a corner, a size or a
// class.
bool naming_has_result_fields(const Naming *naming);

// Calls `accepts` with each pattern that `path` could have come from, until it returns true.
typedef bool (*PatternTest)(void *context, const char *pattern);
bool naming_matches(const Naming *naming, const char *path, PatternTest accepts, void *context);
