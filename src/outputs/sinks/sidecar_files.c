#include "outputs/sinks/sidecar_files.h"

#include "codec/geo/aux_xml.h"
#include "codec/geo/erdas_aux.h"
#include "codec/geo/sidecars.h"
#include "codec/geo/world_file.h"
#include "codec/tiff/place_tags.h"
#include "outputs/files/old_file.h"

typedef struct {
    InputSink *sink;
    const char *image;
    const Metadata *metadata;
    const Codec *format;
    bool is_named;
    bool replaces_file, replaces_input;
    Report *report;
} Plan;

// Returns whether the image or a band has an item that still holds. With `only_tables`, it has to
// be one that a TIFF cannot hold, and histograms do not count since GDAL can make them again.
static bool has_items(const Frame *frame, bool only_tables) {
    const Metadata *metadata = &frame->metadata;
    size_t count = metadata->items ? band_count(frame->whole, metadata->roles) : 0;
    for (size_t band = 0; band <= count; band++) {
        size_t next = 0;
        for (const GdalItem *item;
             (item = next_item(metadata, band < count ? band : WHOLE_IMAGE, &next));)
            if (!only_tables || (item->is_element && strcasecmp(item->name, "Histograms") != 0))
                return true;
    }
    return false;
}

static bool holds_place(const Codec *format, const Metadata *metadata) {
    return format->holds_descriptions &&
           (!metadata->georeference || tiff_holds_georeference(metadata->georeference));
}

ByteArray aux_xml_of(const Frame *frame, const Codec *format, Report *report) {
    Metadata metadata = frame->metadata;
    if (holds_place(format, &metadata))
        metadata.georeference = NULL;
    ByteArray text = {0};
    write_aux_xml(&text, &metadata, frame->whole, report);
    return text;
}

bool needs_aux_xml(const Frame *frame, const Codec *format) {
    const Metadata *metadata = &frame->metadata;
    if (has_items(frame, true))
        return true;
    if (format->holds_descriptions)
        return !holds_place(format, metadata);
    for (size_t i = 0; metadata->bands && i < band_count(frame->whole, metadata->roles); i++) {
        const Band *band = &metadata->bands[i];
        if (band->name || band->unit || band->role || band->scale != 1 || band->offset != 0)
            return true;
    }
    return metadata->georeference || (metadata->nodata.is_set && !metadata->nodata.is_from_option);
}

// Returns NULL on failure.
static Destination *add_sidecar(const Plan *plan, const char *path, bool is_named) {
    plan->sink->heap_bytes += 2 * sizeof(Destination) + strlen(path);
    return add_destination(plan->sink, path, "", is_named, NULL);
}

// The reason is NULL if nothing is lost.
static void remove_sidecar(const Plan *plan, const char *path, const char *reason) {
    Destination *destination = add_sidecar(plan, path, true);
    if (!destination)
        return;
    destination->is_removal = true;
    destination->removal_reason = reason;
}

static const char *const is_of_replaced_file = "it describes the file that the result replaces";

// Returns whether an input's sidecar holds something that its result does not get.
static bool loses_items(const Plan *plan, const Frame *frame) {
    const GdalItems *old = counted_input(plan->sink)->source->metadata.items;
    bool had_tables = false;
    for (size_t i = 0; old && i < old->count; i++)
        had_tables |= old->items[i].is_element && strcasecmp(old->items[i].name, "Histograms") != 0;
    return old && (old->has_unread || (had_tables && !has_items(frame, true)));
}

static void plan_aux_xml(const Plan *plan, const Frame *frame, bool is_needed) {
    char path[PATH_MAX];
    if (!sidecar_path(plan->image, SIDECAR_AUX_XML, 0, path)) {
        fail(plan->report, "the output's path is too long");
        return;
    }
    // One whose image has been deleted would describe the result. It is removed if ncvtool wrote
    // it.
    struct stat status;
    bool exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (exists && !plan->replaces_file && !is_needed &&
        old_file_mark(path, &status) == MARK_ABSENT) {
        add_warning(plan->report,
                    "%s was not made for the result, but GDAL will take it for that; remove it",
                    path);
        return;
    }
    if (exists && plan->replaces_input && loses_items(plan, frame))
        add_warning(plan->report, "%s held tables or other XML that the result does not keep",
                    path);
    if (is_needed || (exists && plan->replaces_input && !plan->format->holds_descriptions &&
                      has_items(frame, false)))
        add_sidecar(plan, path, true);
    else if (exists)
        remove_sidecar(plan, path,
                       plan->replaces_input || !plan->replaces_file ? NULL : is_of_replaced_file);
}

// A file system that ignores case shows one file under two of the names that are tried.
static bool is_planned(const Plan *plan, size_t first, const char *path) {
    struct stat status;
    for (size_t i = first; i < plan->sink->destinations.count; i++) {
        const Destination *earlier = &plan->sink->destinations.items[i];
        if (strcasecmp(earlier->path, path) == 0 && stat(path, &status) == 0 &&
            status.st_ino == earlier->status.st_ino)
            return true;
    }
    return false;
}

// The result's own world files are rewritten or removed. One that is not its own stays, and is
// hidden behind a new one if GDAL would otherwise take it.
static void plan_world_files(const Plan *plan) {
    const Georeference *georeference = plan->metadata->georeference;
    bool has_transform = georeference && georeference->has_transform, is_hidden = false;
    size_t first = plan->sink->destinations.count;
    char path[PATH_MAX], preferred[PATH_MAX];
    for (size_t i = 0; sidecar_path(plan->image, SIDECAR_WORLD, i, path); i++) {
        if (!is_sidecar_on_disk(plan->image, SIDECAR_WORLD, path) || is_planned(plan, first, path))
            continue;
        if (!belongs_to_other_image(path, SIDECAR_WORLD, plan->image) &&
            (plan->replaces_file || has_transform)) {
            if (has_transform)
                add_sidecar(plan, path, plan->is_named || plan->replaces_file);
            else
                remove_sidecar(plan, path, is_of_replaced_file);
            is_hidden = has_transform;
        } else if (!has_transform) {
            add_warning(plan->report,
                        "%s is not the result's world file, but GIS programs will take it for that",
                        path);
        } else if (!is_hidden && i && prefers_world_file(plan->format) &&
                   sidecar_path(plan->image, SIDECAR_WORLD, 0, preferred)) {
            add_sidecar(plan, preferred, true);
            is_hidden = true;
        }
    }
}

// GDAL prefers such a file to a TIFF's own tag.
static void plan_rpc_files(const Plan *plan) {
    size_t first = plan->sink->destinations.count;
    char path[PATH_MAX];
    for (size_t i = 0; sidecar_path(plan->image, SIDECAR_RPC, i, path); i++) {
        if (!is_file(path) || is_planned(plan, first, path))
            continue;
        if (plan->replaces_file && !belongs_to_other_image(path, SIDECAR_RPC, plan->image))
            remove_sidecar(plan, path,
                           plan->replaces_input ? "the result holds its model, brought up to date"
                                                : is_of_replaced_file);
        else
            fail_at(
                plan->report, plan->image, 0,
                "GDAL would take the RPC model in %s for this result's; give the result another name",
                path);
    }
}

// GDAL prefers the result's own place to such a file, but MapInfo would go on using it.
static void plan_tab_file(const Plan *plan) {
    const Sidecars *sidecars = counted_input(plan->sink)->source->options.sidecars;
    const char *path = sidecars && plan->replaces_input ? sidecars->of[SIDECAR_TAB].path : NULL;
    if (path && has_moved(plan->metadata) &&
        !belongs_to_other_image(path, SIDECAR_TAB, plan->image))
        remove_sidecar(plan, path, "its control points no longer fit the pixels");
}

// GDAL prefers such a file to what the result itself states. It is not removed, since it may hold
// tables.
static void plan_erdas_aux(const Plan *plan) {
    char path[PATH_MAX];
    for (size_t i = 0; sidecar_path(plan->image, SIDECAR_ERDAS, i, path); i++) {
        FileBuffer file = {0};
        if (is_file(path) &&
            file_map_if_larger(&file, path, MAX_SMALL_SIDECAR_BYTES, plan->report) &&
            is_erdas_aux_of(file.bytes, plan->image)) {
            bool keeps_place = plan->replaces_input && !has_moved(plan->metadata);
            if (erdas_aux_has_overviews(file.bytes) ||
                (!keeps_place && erdas_aux_states_place(file.bytes)) ||
                (!plan->replaces_input && erdas_aux_states_crs(file.bytes)))
                fail(
                    plan->report,
                    "GIS programs could take the old place or overviews in %s for this result's; move that file away, or write the result elsewhere",
                    path);
        }
        file_release(&file);
    }
}

static void remove_all_of_kind(const Plan *plan, SidecarKind kind, const char *reason) {
    size_t first = plan->sink->destinations.count;
    char path[PATH_MAX];
    for (size_t i = 0; sidecar_path(plan->image, kind, i, path); i++)
        if (is_file(path) && !is_planned(plan, first, path))
            remove_sidecar(plan, path, reason);
}

void plan_sidecars(InputSink *sink, size_t index, const Frame *frame, const Codec *format,
                   Report *report) {
    const Destination *image = &sink->destinations.items[index];
    bool is_needed = needs_aux_xml(frame, format);
    if (is_standard_stream(image->path) || (image->exists && !S_ISREG(image->status.st_mode))) {
        if (is_needed)
            add_warning(
                report,
                "a stream can have no sidecar, so the result lacks the place, no-data value "
                "or band descriptions that %s cannot hold; write it to a file%s",
                format->title, format->holds_descriptions ? "" : ", or add --format tif");
        return;
    }
    if (!is_needed && !may_have_sidecars(&sink->run->sidecar_folders, image->path))
        return;
    Plan plan = {.sink = sink,
                 .image = image->path,
                 .metadata = &frame->metadata,
                 .format = format,
                 .is_named = image->is_named,
                 .replaces_file = image->exists,
                 .replaces_input = image->exists && sink->input->path &&
                                   lead_to_one_place(image->path, sink->input->path),
                 .report = report};
    size_t first = sink->destinations.count;
    plan_aux_xml(&plan, frame, is_needed);
    plan_world_files(&plan);
    plan_rpc_files(&plan);
    plan_tab_file(&plan);
    plan_erdas_aux(&plan);
    if (plan.replaces_file) {
        bool keeps_mask = plan.replaces_input && frame->metadata.roles.has_mask;
        remove_all_of_kind(&plan, SIDECAR_MASK, keeps_mask ? NULL : is_of_replaced_file);
        remove_all_of_kind(&plan, SIDECAR_OVERVIEWS, "its overviews show the old pixels");
    }
    sink->destinations.items[index].format = format;
    sink->destinations.items[index].first_sidecar = first;
    sink->destinations.items[index].sidecar_count = sink->destinations.count - first;
    if (!index)
        sink->heap_bytes += description_bytes(&frame->metadata, frame->whole);
}

// The caller frees the text.
static ByteArray text_of(const Destination *sidecar, const Destination *image, const Frame *frame,
                         Report *report) {
    if (strcmp(path_extension(sidecar->path), "xml") == 0)
        return aux_xml_of(frame, image->format, report);
    ByteArray text = {0};
    write_world_file(&text, &frame->metadata, report);
    return text;
}

// A sidecar that would be removed does not count, since the user may have made it for the result.
bool sidecars_are_finished(const InputSink *sink, size_t index, const Frame *frame) {
    const Destination *image = &sink->destinations.items[index];
    bool are_finished = true;
    for (size_t i = 0; i < image->sidecar_count && are_finished; i++) {
        const Destination *sidecar = &sink->destinations.items[image->first_sidecar + i];
        if (sidecar->is_removal)
            continue;
        Report report = {0};
        ByteArray text = text_of(sidecar, image, frame, &report);
        are_finished = append_zeros(&text, 1, &report) &&
                       old_file_contains(sidecar->path, (const char *)text.items);
        free(text.items);
    }
    return are_finished;
}

void write_sidecars(InputSink *sink, size_t index, const Frame *frame, Report *report) {
    const Destination *image = &sink->destinations.items[index];
    for (size_t i = 0; i < image->sidecar_count && !failed(report); i++) {
        Destination *sidecar = &sink->destinations.items[image->first_sidecar + i];
        if (sidecar->is_removal)
            continue;
        ByteArray text = text_of(sidecar, image, frame, report);
        Bytes bytes = bytes_in(&text);
        if (!failed(report))
            destination_write(sidecar, &(EncodedFile){.parts = &bytes, .part_count = 1}, report);
        free(text.items);
    }
}
