// OME-TIFF's XML lists series. Each has sizes in C, Z and T, the order in which those vary, and
// TiffData elements that say which directories hold which planes.
#include <strings.h>

#include "codec/tiff/description.h"
#include "codec/tiff/resolution.h"
#include "codec/tiff/stack.h"

enum {
    MAX_PLANES = 1 << 20, // A file has no more directories than this.
    MAX_UUID_BYTES = 64,
};

typedef enum {
    AXIS_C,
    AXIS_Z,
    AXIS_T,
    AXIS_COUNT,
} Axis;

static const char axis_letters[] = "CZT";

// A TiffData element puts `count` planes, from the one at `start` on, in successive directories.
typedef struct {
    size_t start[AXIS_COUNT], directory, count;
} PlaneRun;

typedef struct {
    size_t width, height, sizes[AXIS_COUNT];
    Axis order[AXIS_COUNT]; // The first varies fastest.
    size_t samples;         // A directory holds this many of the channels, or 0 if unstated.
    Resolution resolution;
    bool is_label, is_elsewhere;
} Series;

typedef struct {
    XmlReader reader;
    Source *source;
    const Survey *survey;
    size_t wanted_page;
    Stack *stack;
    Series series; // These three describe the Image element that is being read.
    ARRAY_OF(PlaneRun) runs;
    ARRAY_OF(char *) names;
    size_t next_directory; // A series without TiffData starts here.
    bool is_stale, is_in_uuid;
    char own_uuid[MAX_UUID_BYTES], uuid[MAX_UUID_BYTES];
} OmeReader;

// These are the names that Bio-Formats gives to a slide's other pictures.
static bool names_a_label(const char *name) {
    static const char *const names[] = {"label",       "label image",    "macro",
                                        "macro image", "overview",       "overview image",
                                        "thumbnail",   "thumbnail image"};
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

static Bytes bytes_of(const char *text) {
    return (Bytes){.data = (const uint8_t *)text, .size = strlen(text)};
}

static double pixels_per_metre(const char *size, const char *unit) {
    return size ? 1 / (number_at_start(bytes_of(size)) *
                       metres_in_unit(bytes_of(unit ? unit : "um")))
                : 0;
}

static void read_pixels(OmeReader *ome, const char **attributes) {
    Series *series = &ome->series;
    series->width = whole_attribute(attributes, "SizeX", 0);
    series->height = whole_attribute(attributes, "SizeY", 0);
    const char *order = xml_attribute(attributes, "DimensionOrder");
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        char letter = axis_letters[axis];
        series->sizes[axis] =
            whole_attribute(attributes, (char[]){'S', 'i', 'z', 'e', letter, 0}, 1);
        const char *place = order && strlen(order) == 5 ? strchr(order + 2, letter) : NULL;
        if (place && series->sizes[axis] && series->sizes[axis] <= MAX_PLANES)
            series->order[place - order - 2] = axis;
        else
            ome->stack->flaw = "states an impossible size or order of dimensions";
    }
    series->resolution =
        resolution_of(pixels_per_metre(xml_attribute(attributes, "PhysicalSizeX"),
                                       xml_attribute(attributes, "PhysicalSizeXUnit")),
                      pixels_per_metre(xml_attribute(attributes, "PhysicalSizeY"),
                                       xml_attribute(attributes, "PhysicalSizeYUnit")));
}

static void read_channel(OmeReader *ome, const char **attributes) {
    const char *name = xml_attribute(attributes, "Name");
    if (!ome->names.count)
        ome->series.samples = whole_attribute(attributes, "SamplesPerPixel", 0);
    if (ome->names.count == MAX_BANDS || !ARRAY_RESERVE(ome->names, 1, ome->reader.report))
        return;
    char *copy = strndup(name ? name : "", MAX_CHANNEL_NAME_BYTES + 1);
    if (copy)
        ome->names.items[ome->names.count++] = copy;
    else
        fail_out_of_memory(ome->reader.report);
}

static void read_tiff_data(OmeReader *ome, const char **attributes) {
    size_t fallback = xml_attribute(attributes, "IFD") ? 1 : ome->survey->chain_count;
    PlaneRun run = {.start = {[AXIS_C] = whole_attribute(attributes, "FirstC", 0),
                              [AXIS_Z] = whole_attribute(attributes, "FirstZ", 0),
                              [AXIS_T] = whole_attribute(attributes, "FirstT", 0)},
                    .directory = whole_attribute(attributes, "IFD", 0),
                    .count = whole_attribute(attributes, "PlaneCount",
                                             whole_attribute(attributes, "NumPlanes", fallback))};
    if (ome->runs.count == MAX_PLANES || !ARRAY_APPEND(ome->runs, run, ome->reader.report))
        ome->stack->flaw = "lists too many planes";
}

static void start_element(void *context, const char *name, const char **attributes) {
    OmeReader *ome = context;
    size_t depth = ome->reader.depth;
    if (depth == 1 && xml_attribute(attributes, "UUID"))
        strncat(ome->own_uuid, xml_attribute(attributes, "UUID"), MAX_UUID_BYTES - 1);
    else if (depth == 2 && is_element(name, "Image"))
        ome->series = (Series){.is_label = names_a_label(xml_attribute(attributes, "Name"))};
    else if (depth == 3 && is_element(name, "Pixels"))
        read_pixels(ome, attributes);
    else if (depth == 4 && is_element(name, "Channel"))
        read_channel(ome, attributes);
    else if (depth == 4 && is_element(name, "TiffData"))
        read_tiff_data(ome, attributes);
    ome->is_in_uuid = depth == 5 && is_element(name, "UUID");
    ome->uuid[0] = '\0';
}

static void add_text(void *context, const char *text, size_t length) {
    OmeReader *ome = context;
    size_t used = ome->is_in_uuid ? strlen(ome->uuid) : MAX_UUID_BYTES;
    for (size_t i = 0; i < length && used + 1 < MAX_UUID_BYTES; i++)
        if (!is_space((uint8_t)text[i])) {
            ome->uuid[used++] = text[i];
            ome->uuid[used] = '\0';
        }
}

// Returns the place of a plane in the series' order, or SIZE_MAX if it lies outside the series.
static size_t plane_number(const Series *series, const size_t *position) {
    size_t number = 0;
    for (size_t i = AXIS_COUNT; i-- > 0;) {
        Axis axis = series->order[i];
        if (position[axis] >= series->sizes[axis])
            return SIZE_MAX;
        number = number * series->sizes[axis] + position[axis];
    }
    return number;
}

// Pages are counted in the order in which Z and T vary.
static void choose_channels(OmeReader *ome, size_t page) {
    const Series *series = &ome->series;
    Axis faster = series->order[series->order[0] == AXIS_C], slower = AXIS_Z + AXIS_T - faster;
    size_t position[AXIS_COUNT] = {0}, count = series->sizes[AXIS_C];
    position[faster] = page % series->sizes[faster];
    position[slower] = page / series->sizes[faster];
    Report *report = ome->reader.report;
    if (!check_channel_count(count, report))
        return;
    ome->stack->resolution = series->resolution;
    for (size_t c = 0; c < count; c++) {
        position[AXIS_C] = c;
        size_t plane = plane_number(series, position);
        StackChannel channel = {.index = SIZE_MAX};
        for (const PlaneRun *run = ome->runs.items; run < ome->runs.items + ome->runs.count;
             run++) {
            size_t start = plane_number(series, run->start);
            if (plane >= start && plane - start < run->count && run->directory < MAX_PLANES)
                channel.index = run->directory + plane - start;
        }
        if (c < ome->names.count)
            channel.name = keep_channel_name(ome->source, ome->names.items[c],
                                             strlen(ome->names.items[c]), report);
        if (!ARRAY_APPEND(ome->stack->channels, channel, report))
            return;
    }
}

// Returns how many planes of the series have a directory in this file.
static size_t planes_present(const OmeReader *ome) {
    size_t count = 0, directories = ome->survey->chain_count;
    for (const PlaneRun *run = ome->runs.items; run < ome->runs.items + ome->runs.count; run++)
        if (run->directory < directories && plane_number(&ome->series, run->start) != SIZE_MAX)
            count += min_size(run->count, directories - run->directory);
    return count;
}

static void finish_series(OmeReader *ome) {
    Series *series = &ome->series;
    Stack *stack = ome->stack;
    PlaneRun all = {.directory = ome->next_directory, .count = SIZE_MAX};
    if (series->is_elsewhere)
        stack->flaw = "puts some of its planes in other files";
    if (stack->flaw || (!ome->runs.count && !ARRAY_APPEND(ome->runs, all, ome->reader.report)))
        return;
    size_t index = ome->runs.items[0].directory;
    const Outline *first = index < ome->survey->chain_count ? &ome->survey->outlines[index] : NULL;
    // A program that knows nothing of OME may have copied the description to another picture.
    ome->is_stale |= first && first->part != PART_UNREADABLE &&
                     (first->width != series->width || first->height != series->height);
    size_t samples = first ? first->samples : series->samples;
    series->sizes[AXIS_C] = max_size(series->sizes[AXIS_C] / max_size(samples, 1), 1);
    size_t pages = series->sizes[AXIS_Z] * series->sizes[AXIS_T],
           planes = pages * series->sizes[AXIS_C];
    if (planes_present(ome) < planes) {
        stack->flaw = "describes more planes than the file holds";
        return;
    }
    ome->next_directory += planes;
    if (series->is_label)
        return;
    if (ome->wanted_page >= stack->page_count && ome->wanted_page - stack->page_count < pages)
        choose_channels(ome, ome->wanted_page - stack->page_count);
    stack->page_count += pages;
}

static void forget_series(OmeReader *ome) {
    for (size_t i = 0; i < ome->names.count; i++)
        free(ome->names.items[i]);
    ome->names.count = ome->runs.count = 0;
    ome->series = (Series){0};
}

static void end_element(void *context, const char *name) {
    OmeReader *ome = context;
    if (ome->is_in_uuid && ome->uuid[0]) {
        // A file that does not name itself is whole if all its planes name the same one.
        if (!ome->own_uuid[0])
            memcpy(ome->own_uuid, ome->uuid, sizeof ome->uuid);
        ome->series.is_elsewhere |= strcmp(ome->uuid, ome->own_uuid) != 0;
    }
    ome->is_in_uuid = false;
    if (ome->reader.depth != 2)
        return;
    if (is_element(name, "Image") && ome->series.width)
        finish_series(ome);
    forget_series(ome);
}

bool tiff_read_ome(Source *source, const Survey *survey, size_t page, Stack *stack,
                   Report *report) {
    Bytes text = survey->outlines[0].description;
    if (!description_has_root(text, "OME"))
        return true;
    OmeReader ome = {.reader = {.start = start_element,
                                .end = end_element,
                                .text = add_text,
                                .context = &ome,
                                .report = report},
                     .source = source,
                     .survey = survey,
                     .wanted_page = page,
                     .stack = stack};
    parse_description(&ome.reader, text, "OME");
    forget_series(&ome);
    free(ome.names.items);
    free(ome.runs.items);
    if (ome.is_stale && !failed(report))
        add_warning(report, "its OME metadata describes an image of another size, and is ignored");
    if (ome.is_stale || stack->flaw) {
        free(stack->channels.items);
        *stack = (Stack){.flaw = ome.is_stale ? NULL : stack->flaw};
    }
    return !failed(report);
}
