// The sink that makes a parcel of an input's results, for a tar or a stack.
#include <math.h>
#include <strings.h>

#include "archive/geometry.h"
#include "archive/names.h"
#include "codec/geo/sidecars.h"
#include "outputs/packs/sample_json.h"
#include "outputs/sinks/sidecar_files.h"

// This says where the files of one result lie in the parcel. A sidecar that is not needed is empty.
typedef struct {
    Extent image, sidecar;
} Stored;

static bool is_stack(const InputSink *sink) {
    return sink->run->job->request.packing == PACKING_STACK;
}

static const char *mask_field(const InputSink *sink, char field[PATH_MAX]) {
    const Request *request = &sink->run->job->request;
    const char *given = request->masks_out          ? request->masks_out
                        : request->masks_are_fields ? request->masks
                                                    : NULL;
    // If the field names a format that is lossy or is not written, it gets the mask's own
    // extension.
    const char *dot = given ? strrchr(given, '.') : NULL;
    if (given && codec_for_extension(dot ? dot + 1 : given) == sink->mask->format)
        snprintf(field, PATH_MAX, ".%s", given);
    else
        snprintf(field, PATH_MAX, ".%.*s.%s", dot ? (int)(dot - given) : INT_MAX,
                 dot ? given : "mask", sink->mask->format->name);
    return field;
}

// A destination here only holds a name.
static const char *keep_name(InputSink *sink, const char *start, size_t length,
                             const char *ending) {
    Report *report = &sink->outcome->report;
    char *path = NULL;
    if (!ARRAY_RESERVE(sink->destinations, 1, report) ||
        asprintf(&path, "%.*s%s", (int)length, start, ending) < 0) {
        fail_out_of_memory(report);
        return NULL;
    }
    sink->destinations.items[sink->destinations.count++] = (Destination){.path = path};
    return path;
}

// Whether the result shows all of the input and nothing else, the same way up.
static bool is_only_scaled(const Frame *result, Shape input) {
    const Placement *placement = &result->placement;
    return !placement->swaps && shows_whole_input(placement, input) &&
           fabs(placement->offset[0]) < 1 && fabs(placement->offset[1]) < 1 &&
           fabs(placement->scale[0] * (double)input.width - (double)result->whole.width) < 1 &&
           fabs(placement->scale[1] * (double)input.height - (double)result->whole.height) < 1;
}

// Returns the first kind of geometry that some result makes false, as it does all later kinds. It
// returns HOLDS_NO_GEOMETRY if no pixel moves.
static MemberGeometry first_false_geometry(const Part *input) {
    Shape shape = input->input.whole;
    MemberGeometry kind = HOLDS_NO_GEOMETRY;
    for (size_t i = 0; i < input->task.results.count; i++) {
        const Frame *result = &input->task.results.items[i].frame;
        if (!is_only_scaled(result, shape))
            return HOLDS_FRACTIONS;
        if (result->whole.width != shape.width || result->whole.height != shape.height)
            kind = HOLDS_COORDINATES;
    }
    return kind;
}

static void refuse_geometry(const InputSink *sink, const Member *member, MemberGeometry kind,
                            Report *report) {
    const char *field = ending_of(member) + 1;
    if (kind == HOLDS_PIXELS && !sink->mask)
        fail_at(
            report, member->path, 0,
            "this array has its image's size, and would not fit the result; move it with the pixels by --masks %s, or leave it out with --drop-fields %s",
            field, field);
    else
        fail_at(
            report, member->path, 0,
            "it says where things lie in its image, which would be wrong for the result; leave it out with --drop-fields %s%s, or have it copied with --keep-fields %s",
            field,
            kind == HOLDS_PIXELS
                ? ""
                : " (--rects and --rects-out move the boxes of unpacked label files)",
            field);
}

static bool is_carried(const InputSink *sink, const Member *member) {
    return member->role == MEMBER_OTHER && goes_with(sink->sample, member, sink->member);
}

// A bad member costs its whole sample, and so does one that the steps would make false.
static void check_sample(const InputSink *sink, Report *report) {
    const Sample *sample = sink->sample;
    const Part *input = counted_input(sink);
    MemberGeometry first_false =
        sample && !is_stack(sink) ? first_false_geometry(input) : HOLDS_NO_GEOMETRY;
    for (size_t i = 0; sample && i < sample->members.count; i++) {
        const Member *member = &sample->members.items[i];
        if (!is_carried(sink, member) || !check_member(member, report) || !first_false ||
            has_field_among(member->path, sink->run->job->request.kept_fields))
            continue;
        MemberGeometry kind =
            geometry_in(member, input->input.whole.width, input->input.whole.height);
        if (kind >= first_false)
            refuse_geometry(sink, member, kind, report);
    }
}

static void plan(InputSink *sink, Report *report) {
    const Part *input = counted_input(sink);
    const Results *results = &input->task.results;
    char path[PATH_MAX], field[PATH_MAX];
    check_sample(sink, report);
    if (sink->mask)
        check_masks_fit(sink, report);
    sink->state = array_of_zeros(2 * results->count, sizeof(Stored), report);
    for (size_t i = 0; i < results->count && !failed(report); i++) {
        const Result *result = &results->items[i];
        if (!name_result(sink, result, input->format->name, path) ||
            !keep_name(sink, path, strlen(path), ""))
            return;
        list_output(sink, result->frame.whole, result->level);
        if (sink->mask && !is_stack(sink) && !failed(report)) {
            const char *mask =
                keep_name(sink, path, (size_t)(end_of_key(path) - path), mask_field(sink, field));
            sink->outcome->outputs.items[i].mask_path = mask;
            if (mask && strcasecmp(mask, path) == 0)
                fail(
                    report,
                    "its result and its mask would both be %s; name the mask's field with --masks-out",
                    path);
        }
        if (is_stack(sink) && result->frame.metadata.refusal)
            add_warning(report, "%s", result->frame.metadata.refusal);
        else if (is_stack(sink) && result->frame.metadata.georeference)
            add_warning(
                report,
                "a stack cannot store an image's georeferencing; write a tar or files to keep it");
    }
}

static void begin(InputSink *sink, Report *report) {
    sink->parcel = parcel_create(sink->run->store.temporaries, sink->pack->path, report);
}

static Extent store_bytes(Parcel *parcel, Bytes bytes, Report *report) {
    return parcel_store(parcel, &(EncodedFile){.parts = &bytes, .part_count = 1}, report);
}

static void store(InputSink *sink, Stored *stored, const Frame *frame, const Codec *format,
                  const EncodedFile *file, Report *report) {
    stored->image = parcel_store(sink->parcel, file, report);
    if (is_stack(sink) || !needs_aux_xml(frame, format))
        return;
    ByteArray text = aux_xml_of(frame, format, report);
    stored->sidecar = store_bytes(sink->parcel, bytes_in(&text), report);
    free(text.items);
}

static void put(Sink *base, size_t index, const Result *result, const EncodedFile *file,
                Report *report) {
    InputSink *sink = (InputSink *)base;
    store(sink, (Stored *)sink->state + 2 * index, &result->frame, counted_input(sink)->format,
          file, report);
}

static void put_mask(Sink *base, size_t index, const Result *result, const EncodedFile *file,
                     Report *report) {
    InputSink *sink = owner_of_mask_sink(base);
    store(sink, (Stored *)sink->state + 2 * index + 1, &result->frame, sink->mask->format, file,
          report);
}

static void add_image_entries(Parcel *parcel, const char *name, Stored stored, bool is_mask,
                              Report *report) {
    parcel_add_entry(
        parcel, span_of(name), "",
        (ParcelEntry){.extent = stored.image, .starts_sample = !is_mask, .is_mask = is_mask},
        report);
    if (stored.sidecar.size)
        parcel_add_entry(parcel, span_of(name), ".aux.xml", (ParcelEntry){.extent = stored.sidecar},
                         report);
}

// `old` is a JSON member of the sample, or NULL.
static void add_json_entry(InputSink *sink, Span key, const Member *old, const Frame *frame,
                           bool has_corner, Report *report) {
    ByteArray text = {0};
    Bytes bytes = old ? (Bytes){old->bytes, old->header.size} : (Bytes){(const uint8_t *)"{}", 2};
    if (update_sample_json(&text, bytes, frame, has_corner, report))
        bytes = bytes_in(&text);
    else if (has_corner || memmem(bytes.data, bytes.size, "width", strlen("width")))
        add_warning(report,
                    "its %s is not one JSON object, so it is copied without the result's %s",
                    old ? ending_of(old) : ".json", has_corner ? "size, x and y" : "size");
    parcel_add_entry(sink->parcel, key, old ? ending_of(old) : ".json",
                     (ParcelEntry){.extent = store_bytes(sink->parcel, bytes, report)}, report);
    free(text.items);
}

// The sidecars of a sample's images are left out, since each result gets what it needs of its own.
// A CRS stays true, and so does a .tab or .aux file that is not a raster's.
static bool describes_old_pixels(const Sample *sample, const Member *other) {
    for (size_t i = 0; i < sample->members.count && has_sidecar_ending(other->path); i++) {
        const Member *image = &sample->members.items[i];
        SidecarKind kind = image->role == MEMBER_OTHER ? SIDECAR_KIND_COUNT
                                                       : sidecar_kind_of(image->path, other->path);
        if (kind != SIDECAR_KIND_COUNT &&
            is_true_sidecar(image->path, kind, (Bytes){other->bytes, other->header.size}))
            return true;
    }
    return false;
}

static void add_other_entries(InputSink *sink, const char *name, const Frame *frame,
                              Report *report) {
    Span key = span_between(name, end_of_key(name));
    const Sample *sample = sink->sample;
    bool has_corner = sink->run->job->declared.names.has_corners, has_json = false;
    for (size_t i = 0; sample && i < sample->members.count; i++) {
        const Member *member = &sample->members.items[i];
        if (!is_carried(sink, member))
            continue;
        bool is_main_json = strcasecmp(ending_of(member), ".json") == 0;
        has_json |= is_main_json;
        if (has_field_among(member->path, "json"))
            add_json_entry(sink, key, member, frame, has_corner && is_main_json, report);
        else if (!describes_old_pixels(sample, member))
            parcel_add_entry(
                sink->parcel, key, ending_of(member),
                (ParcelEntry){.extent =
                                  store_bytes(sink->parcel,
                                              (Bytes){member->bytes, member->header.size}, report)},
                report);
    }
    if (has_corner && !has_json)
        add_json_entry(sink, key, NULL, frame, true, report);
}

static void end(InputSink *sink, Report *report) {
    const Stored *stored = sink->state;
    size_t skipped = strlen(sink->pack->path) + 1;
    for (size_t i = 0; i < sink->outcome->outputs.count && !failed(report); i++) {
        const Output *output = &sink->outcome->outputs.items[i];
        const char *name = is_stack(sink) ? sink->input->path : output->path + skipped;
        add_image_entries(sink->parcel, name, stored[2 * i], false, report);
        if (sink->mask)
            add_image_entries(sink->parcel, is_stack(sink) ? name : output->mask_path + skipped,
                              stored[2 * i + 1], true, report);
        if (!is_stack(sink))
            add_other_entries(sink, name, &counted_input(sink)->task.results.items[i].frame,
                              report);
    }
    if (failed(report)) {
        parcel_destroy(sink->parcel);
        sink->parcel = NULL;
    }
}

const SinkKind pack_sink = {
    .plan = plan, .begin = begin, .end = end, .put = put, .put_mask = put_mask};
