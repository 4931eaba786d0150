#include "codec/geo/sidecars.h"

#include "codec/cursor.h"
#include "codec/flaws.h"
#include "codec/geo/aux_xml.h"
#include "codec/geo/draft.h"
#include "codec/geo/erdas_aux.h"
#include "codec/geo/geo_keys.h"
#include "codec/geo/rpc_file.h"
#include "codec/geo/tab_file.h"
#include "codec/geo/world_file.h"
#include "codec/geo/xml_text.h"

bool is_true_sidecar(const char *image, SidecarKind kind, Bytes bytes) {
    return kind == SIDECAR_TAB ? is_raster_table(bytes)
                               : kind != SIDECAR_ERDAS || is_erdas_aux_of(bytes, image);
}

// `held` has no data unless the sidecar is in memory.
static void read_sidecar(Sidecars *sidecars, const char *image, SidecarKind kind, const char *path,
                         Bytes held, Report *report) {
    size_t limit = kind == SIDECAR_AUX_XML                         ? MAX_GDAL_XML_BYTES
                   : kind == SIDECAR_MASK || kind == SIDECAR_ERDAS ? SIZE_MAX
                                                                   : MAX_SMALL_SIDECAR_BYTES;
    FileBuffer *file = &sidecars->of[kind].file;
    Report own = {0};
    if (held.data)
        file_borrow(file, held);
    else
        file_map_if_larger(file, path, MAX_SMALL_SIDECAR_BYTES, &own);
    if (!is_true_sidecar(image, kind, file->bytes))
        file_release(file);
    else if (!(sidecars->of[kind].path = strdup(path)))
        fail_out_of_memory(&own);
    else if (file->bytes.size > limit)
        fail(&own, "this sidecar is larger than the limit of %zu KiB; shorten it or remove it",
             limit >> 10);
    else if (!file->bytes.size)
        fail(&own, "this sidecar is empty; remove it");
    // Nothing may search a file that has been refused, since it can have any size.
    if (failed(&own))
        file_release(file);
    report_merge(report, &own, path);
}

static bool allocate_once(Sidecars **sidecars, Report *report) {
    return *sidecars || (*sidecars = array_of_zeros(1, sizeof **sidecars, report));
}

// Reads the first sidecar of this kind that the image has.
static void read_first_sidecar(Sidecars **sidecars, const char *image, SidecarKind kind,
                               const HeldFiles *held, Report *report) {
    char path[PATH_MAX];
    for (size_t i = 0; !failed(report) && sidecar_path(image, kind, i, path); i++) {
        Bytes bytes = {0};
        bool exists = held ? held->find(held->context, path, &bytes, report)
                           : is_sidecar_on_disk(image, kind, path);
        if (!exists || !allocate_once(sidecars, report))
            continue;
        read_sidecar(*sidecars, image, kind, path, bytes, report);
        if ((*sidecars)->of[kind].path)
            return;
    }
}

// This is decided before the XML is parsed, because the codec needs to know it first.
static bool mentions_place(Bytes xml) {
    static const char *const signs[] = {"<GeoTransform", "<GCP", "<SRS", "LINE_NUM_COEFF",
                                        "<GeodataXform"};
    for (size_t i = 0; i < COUNT_OF(signs) && xml.size; i++)
        if (memmem(xml.data, xml.size, signs[i], strlen(signs[i])))
            return true;
    return false;
}

Sidecars *sidecars_open(const char *path, const HeldFiles *held, ReadOptions *options,
                        Report *report) {
    Sidecars *sidecars = NULL;
    for (SidecarKind kind = 0; kind < COUNT_OF(sidecars->of) && !failed(report); kind++) {
        // Without a world file, a .prj is more likely to be a shapefile's.
        if (kind != SIDECAR_PRJ || (sidecars && sidecars->of[SIDECAR_WORLD].path))
            read_first_sidecar(&sidecars, path, kind, held, report);
    }
    char misspelt[PATH_MAX];
    bool is_placed =
        sidecars && (sidecars->of[SIDECAR_WORLD].path || sidecars->of[SIDECAR_TAB].path);
    if (!held && !is_placed && !options->wants_only_pixels && !failed(report) &&
        find_misspelt_sidecar(path, misspelt) && allocate_once(&sidecars, report) &&
        !(sidecars->misspelt = strdup(misspelt)))
        fail_out_of_memory(report);
    bool has_any = sidecars && sidecars->misspelt;
    for (size_t i = 0; sidecars && i < COUNT_OF(sidecars->of); i++)
        has_any |= sidecars->of[i].path != NULL;
    if (!has_any) {
        sidecars_close(sidecars);
        return NULL;
    }
    options->sidecars = sidecars;
    options->mask_file = sidecars->of[SIDECAR_MASK].file.bytes;
    options->is_placed_by_sidecar =
        sidecars->of[SIDECAR_WORLD].path || sidecars->of[SIDECAR_RPC].path ||
        sidecars->of[SIDECAR_TAB].path || mentions_place(sidecars->of[SIDECAR_AUX_XML].file.bytes);
    return sidecars;
}

void sidecars_close(Sidecars *sidecars) {
    for (size_t i = 0; sidecars && i < COUNT_OF(sidecars->of); i++) {
        free(sidecars->of[i].path);
        file_release(&sidecars->of[i].file);
    }
    free(sidecars ? sidecars->misspelt : NULL);
    free(sidecars);
}

bool prefers_world_file(const Codec *format) {
    return strcmp(format->name, "tif") != 0 && strcmp(format->name, "jpg") != 0 &&
           strcmp(format->name, "jp2") != 0;
}

static void read_prj(Source *source, Bytes bytes, const char *path, Georeference *draft,
                     Report *report) {
    ByteArray copy = {0};
    append_bytes(&copy, bytes_from(bytes, HAS_AT(bytes, 0, "\xef\xbb\xbf") ? 3 : 0), report);
    const char *text = as_trimmed_string(&copy, report);
    if (text && is_wkt(text))
        draft->crs = (CrsText){.text = source_keep_text(source, text, strlen(text), report)};
    else if (text && strpbrk(text, "[]"))
        fail_at(report, path, 0, "its WKT is not complete; repair this sidecar or remove it");
    else
        refuse_results(
            source, report,
            "%s is not in WKT, so a result would lose its CRS; save it as WKT, or remove it", path);
    free(copy.items);
}

// Keys with only a citation or a unit are what ERDAS leaves in a TIFF whose CRS is in its .aux
// file.
static bool defines_crs(const Georeference *draft) {
    const GeoKeys *keys = &draft->keys;
    return draft->crs.text || geo_key_code(keys, KEY_GEOGRAPHIC_CRS) ||
           geo_key_code(keys, KEY_PROJECTED_CRS) || geo_keys_embedded_wkt(keys).size;
}

// Returns what only this file states, or NULL. Mostly it repeats what is known without it.
static const char *only_in_erdas_aux(const Source *source, Bytes file, const Georeference *draft,
                                     Size size) {
    if (erdas_aux_states_place(file) &&
        !(draft->has_transform && erdas_aux_repeats(file, draft->transform, size)))
        return "place";
    if (erdas_aux_states_crs(file) && !defines_crs(draft))
        return "CRS";
    if (erdas_aux_states_nodata(file) && !source->metadata.nodata.is_set &&
        !source->options.nodata.is_set)
        return "no-data value";
    return erdas_aux_has_tables(file) ? "table of classes or colours" : NULL;
}

bool sidecars_apply(Source *source, Report *report) {
    const Sidecars *sidecars = source->options.sidecars;
    // Sidecars describe only the first page of a file, and its overviews.
    bool is_overview = source->first_page_size.width > 0;
    if (!sidecars || (source->options.page && !is_overview))
        return true;
    Size size = is_overview ? source->first_page_size
                            : (Size){.width = source->shape.width, .height = source->shape.height};
    source->metadata.has_input_samples &= !is_overview;
    const __typeof__(sidecars->of[0]) *aux = &sidecars->of[SIDECAR_AUX_XML],
                                      *world = &sidecars->of[SIDECAR_WORLD],
                                      *prj = &sidecars->of[SIDECAR_PRJ],
                                      *rpc = &sidecars->of[SIDECAR_RPC],
                                      *tab = &sidecars->of[SIDECAR_TAB],
                                      *erdas = &sidecars->of[SIDECAR_ERDAS];
    Georeference draft = georeference_draft(source);
    if (rpc->path)
        read_rpc_file(rpc->file.bytes, rpc->path, &draft, report);
    bool is_placed_by_aux =
        aux->path && read_aux_xml(source, aux->file.bytes, aux->path, &draft, report);
    // GDAL prefers a .tab file to a world file only for a TIFF.
    bool is_placed_by_tab = tab->path && !failed(report) && !draft.has_transform &&
                            !draft.point_count &&
                            (!world->path || source->codec->holds_descriptions);
    if (is_placed_by_tab)
        read_tab_file(source, tab->file.bytes, tab->path, &draft, report);
    if (world->path && !is_placed_by_tab && !failed(report) &&
        (prefers_world_file(source->codec) || !(draft.has_transform || is_placed_by_aux))) {
        read_world_file(world->file.bytes, world->path, &draft, report);
        draft.point_count = is_placed_by_aux ? draft.point_count : 0;
        // GDAL takes a CRS from an .aux file, but not from a .prj file.
        if (prj->path && !draft.crs.text && !geo_keys_state_crs(&draft.keys) &&
            !erdas_aux_states_crs(erdas->file.bytes))
            read_prj(source, prj->file.bytes, prj->path, &draft, report);
    }
    const char *unread =
        only_in_erdas_aux(source, erdas->file.bytes, &draft, draft.size.width ? draft.size : size);
    if (unread)
        refuse_results(source, report,
                       "the %s in %s cannot be read, so a result would lose it; make a "
                       "GeoTIFF with gdal_translate first, or remove this sidecar to do without it",
                       unread, erdas->path);
    if (sidecars->misspelt && !draft.has_transform && !draft.point_count)
        refuse_results(
            source, report,
            "%s differs from the image's name in the case of some letters, so a result would lose the place in it; spell the two names alike",
            sidecars->misspelt);
    // An overview with a place of its own keeps that.
    if (!is_overview || !draft.size.width || draft.size.width == size.width)
        georeference_keep(source, &draft, size, report);
    return !failed(report);
}
