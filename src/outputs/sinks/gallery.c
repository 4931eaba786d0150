#include "base/log.h"
#include "outputs/files/text_output.h"
#include "outputs/pages/web_page.h"
#include "outputs/sinks/collectors.h"

__asm__(".pushsection .rodata\n" EMBED(gallery_page, "src/outputs/pages/gallery.html")
            EMBED(gallery_script, "src/outputs/pages/gallery.js") ".popsection\n");
extern const char gallery_page[], gallery_script[];

#define GALLERY_SIGNATURE "<script>\nconst review = {isJudged: "

typedef struct {
    Collector collector;
    RunOutputs *run;
    char path[PATH_MAX + 32];
    _Atomic bool is_judged, has_outcomes, lacks_rows, has_unshown_files;
    char *rows[]; // Each input has its rows as the script reads them, or NULL.
} Gallery;

static bool browsers_show(const char *extension) {
    return index_among(span_of(extension), "png jpg jpeg webp bmp") >= 0;
}

static bool check_job(const RunOutputs *run, Report *report) {
    if (run->naming.is_stream || job_layout(run->job) != LAYOUT_FILES)
        return fail_as(
            report, FAILURE_USAGE,
            "the gallery of drawrects --viewer shows image files, not a stream or tiles; give -o a folder");
    return !run->naming.format || browsers_show(run->naming.format->name) ||
           fail_as(report, FAILURE_USAGE,
                   "browsers do not show %s files; give --viewer --format jpg or png",
                   run->naming.format->name);
}

static Destination destination_of(const Gallery *gallery) {
    Destination destination = destination_at(&gallery->run->store, gallery->path, false);
    destination.signature = GALLERY_SIGNATURE;
    return destination;
}

static void put_counts(FILE *out, const char *name, const char *kept, BoxCounts counts) {
    fputs("[\"", out);
    put_percent_encoded(out, name, kept);
    fprintf(out, "\",%zu,%zu,%zu,%zu", counts.boxes, counts.found, counts.false_alarms,
            counts.missed);
}

static void add(Collector *collector, const Outcome *outcome) {
    Gallery *gallery = (Gallery *)collector;
    const Findings *findings = outcome->findings;
    gallery->has_outcomes = true;
    gallery->is_judged = findings->is_judged;
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    for (size_t i = 0; out && i < outcome->outputs.count; i++) {
        const char *path = outcome->outputs.items[i].path;
        if (!browsers_show(path_extension(path)))
            gallery->has_unshown_files = true;
        put_counts(out, path + strlen(gallery->run->naming.folder), "/", findings->counts);
        for (size_t k = 0; k < findings->classes.count; k++) {
            fputc(',', out);
            put_counts(out, findings->classes.items[k].name, "", findings->classes.items[k].counts);
            fputc(']', out);
        }
        fputs("],\n", out);
    }
    if (out)
        fputc('\0', out);
    if (!memory_stream_close(out, &memory))
        gallery->lacks_rows = true;
    gallery->rows[outcome->index] = memory.bytes;
}

// A run in which every input failed leaves an earlier page alone.
static void finish(Collector *collector, Report *report) {
    Gallery *gallery = (Gallery *)collector;
    RunOutputs *run = gallery->run;
    if (run->count && !gallery->has_outcomes)
        return;
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    if (out) {
        fprintf(out, "%s" GALLERY_SIGNATURE "%s, rows: [\n", gallery_page,
                gallery->is_judged ? "true" : "false");
        for (size_t i = 0; i < run->count && !gallery->lacks_rows; i++)
            fputs(gallery->rows[i] ? gallery->rows[i] : "", out);
        fprintf(out, "]};\n%s</script>\n</html>\n", gallery_script);
    }
    Report own = {0};
    store_text(destination_of(gallery), out, &memory, !gallery->lacks_rows, &own);
    if (!failed(&own))
        log_message(LOG_NOTICE, "open %s in a browser", gallery->path);
    if (gallery->has_unshown_files)
        log_message(LOG_WARNING,
                    "browsers do not show some of the results; add --format jpg or png");
    report_merge(report, &own, gallery->path);
}

static void release(Collector *collector) {
    Gallery *gallery = (Gallery *)collector;
    for (size_t i = 0; i < gallery->run->count; i++)
        free(gallery->rows[i]);
}

Collector *gallery_open(RunOutputs *outputs, Report *report) {
    const Request *request = &outputs->job->request;
    Gallery *gallery =
        check_job(outputs, report)
            ? array_of_zeros(1, sizeof *gallery + outputs->count * sizeof(char *), report)
            : NULL;
    if (!gallery)
        return NULL;
    gallery->collector = (Collector){.add = add, .finish = finish, .release = release};
    gallery->run = outputs;
    if (request->shard_count > 1)
        snprintf(gallery->path, sizeof gallery->path, "%sindex_%zu.html", outputs->naming.folder,
                 request->shard_index);
    else
        snprintf(gallery->path, sizeof gallery->path, "%sindex.html", outputs->naming.folder);
    Destination destination = destination_of(gallery);
    if (destination_check(&destination, NULL, report) && !request->dry_run)
        store_probe(&outputs->store, gallery->path, false, true, report);
    return &gallery->collector;
}
