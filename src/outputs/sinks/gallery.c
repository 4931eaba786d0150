#include "base/log.h"
#include "ops/review.h"
#include "outputs/files/text_output.h"
#include "outputs/pages/web_page.h"
#include "outputs/sinks/collectors.h"

__asm__(".pushsection .rodata\n" EMBED(gallery_page, "src/outputs/pages/gallery.html")
            EMBED(gallery_script, "src/outputs/pages/gallery.js") ".popsection\n");
extern const char gallery_page[], gallery_script[];

#define GALLERY_SIGNATURE "<script>\nconst review = {isJudged: "

// The script has the same list, and says what the value of each kind of fact is.
typedef enum {
    FACT_BOXES,
    FACT_FOUND,
    FACT_FALSE,
    FACT_MISSED,
    FACT_CROWDS,
    FACT_DIFFICULT,
    FACT_CONFUSED,
    FACT_KIND_COUNT,
} FactKind;

enum {
    SCORE_STEPS = 1000,           // The page gets scores in thousandths.
    MAX_SCORE_STEPS = 1000000000, // This also stands for no score.
};

// One thing that is known about a class in an image.
typedef struct {
    uint32_t class_number : 28, kind : 4;
    int32_t value;
} Fact;

// The results of one input share its facts.
typedef struct {
    ARRAY_OF(char) paths; // Each ends with a NUL.
    ARRAY_OF(Fact) facts;
} Row;

typedef struct {
    Collector collector;
    RunOutputs *run;
    char path[PATH_MAX + 32];
    pthread_mutex_t lock;
    Names class_names; // The facts' classes are numbered as these are.
    Report report;     // Once this has failed, some row is not whole.
    bool has_outcomes, has_unshown_files;
    Row rows[];
} Gallery;

static bool check_job(const RunOutputs *run, Report *report) {
    return (!run->naming.is_stream && job_layout(run->job) == LAYOUT_FILES) ||
           fail_as(
               report, FAILURE_USAGE,
               "the gallery of drawrects --viewer shows image files, not a stream or tiles; give -o a folder");
}

static Destination destination_of(const Gallery *gallery) {
    Destination destination = destination_at(&gallery->run->store, gallery->path, false);
    destination.signature = GALLERY_SIGNATURE;
    return destination;
}

static int32_t steps_of(double score) {
    return (int32_t)fmax(fmin(floor(score * SCORE_STEPS + 1e-9), MAX_SCORE_STEPS),
                         -MAX_SCORE_STEPS);
}

static void add_fact(Gallery *gallery, Row *row, uint32_t class_number, FactKind kind,
                     int32_t value) {
    (void)ARRAY_APPEND(
        row->facts,
        ((Fact){.class_number = class_number & 0xfffffff, .kind = kind & 0xf, .value = value}),
        &gallery->report);
}

static void add_count(Gallery *gallery, Row *row, uint32_t class_number, FactKind kind,
                      size_t count) {
    if (count)
        add_fact(gallery, row, class_number, kind, (int32_t)min_size(count, INT32_MAX));
}

// `numbers` gets the gallery's number for each of the findings' classes.
static void add_facts(Gallery *gallery, Row *row, const Findings *findings, uint32_t *numbers) {
    for (uint32_t i = 0; i < findings->classes.count; i++) {
        numbers[i] = names_add(&gallery->class_names, names_text(&findings->class_names, i),
                               &gallery->report);
        BoxCounts counts = findings->classes.items[i];
        add_count(gallery, row, numbers[i], FACT_BOXES, findings->is_judged ? 0 : counts.boxes);
        add_count(gallery, row, numbers[i], FACT_MISSED, counts.missed);
        add_count(gallery, row, numbers[i], FACT_CROWDS, counts.crowds);
        add_count(gallery, row, numbers[i], FACT_DIFFICULT, counts.difficult);
    }
    for (size_t i = 0; i < findings->scores.count; i++) {
        ScoredPrediction scored = findings->scores.items[i];
        add_fact(gallery, row, numbers[scored.class_number],
                 scored.is_found ? FACT_FOUND : FACT_FALSE, steps_of(scored.score));
    }
    for (size_t i = 0; i < findings->confusions.count; i++) {
        Confusion confusion = findings->confusions.items[i];
        add_fact(gallery, row, numbers[confusion.truth], FACT_CONFUSED,
                 (int32_t)numbers[confusion.predicted]);
    }
}

static void add(Collector *collector, const Outcome *outcome) {
    Gallery *gallery = (Gallery *)collector;
    Row *row = &gallery->rows[outcome->index];
    Report *report = &gallery->report;
    pthread_mutex_lock(&gallery->lock);
    gallery->has_outcomes = true;
    for (size_t i = 0; i < outcome->outputs.count; i++) {
        const char *path = outcome->outputs.items[i].path + strlen(gallery->run->naming.folder);
        gallery->has_unshown_files |= !browsers_show(path_extension(path));
        if (ARRAY_RESERVE(row->paths, strlen(path) + 1, report))
            row->paths.count =
                (size_t)(stpcpy(row->paths.items + row->paths.count, path) + 1 - row->paths.items);
    }
    uint32_t *numbers = array_of_zeros(outcome->findings->classes.count, sizeof *numbers, report);
    if (numbers && row->paths.count)
        add_facts(gallery, row, outcome->findings, numbers);
    pthread_mutex_unlock(&gallery->lock);
    free(numbers);
}

// The rows are JSON inside a string, which browsers read much sooner than a script's own lists.
static void put_rows(const Gallery *gallery, const uint32_t *places, FILE *out) {
    const char *separator = "";
    fputs("rows: JSON.parse(`[", out);
    for (const Row *row = gallery->rows; row < gallery->rows + gallery->run->image_count; row++)
        for (size_t at = 0; at < row->paths.count; at += strlen(row->paths.items + at) + 1) {
            fprintf(out, "%s\n[\"", separator);
            put_percent_encoded(out, row->paths.items + at, "/");
            fputc('"', out);
            for (size_t i = 0; i < row->facts.count; i++) {
                Fact fact = row->facts.items[i];
                fprintf(out, ",%u,%d", places[fact.class_number] * FACT_KIND_COUNT + fact.kind,
                        fact.kind == FACT_CONFUSED ? (int32_t)places[fact.value] : fact.value);
            }
            fputc(']', out);
            separator = ",";
        }
    fputs("\n]`)", out);
}

static void put_class_names(const Names *names, const uint32_t *order, FILE *out) {
    fputs("classes: [", out);
    for (size_t i = 0; i < names_count(names); i++) {
        fputc('"', out);
        put_percent_encoded(out, names_text(names, order[i]).start, "");
        fputs("\",", out);
    }
    fputs("],\n", out);
}

static void put_ap(AveragePrecision ap, FILE *out) {
    if (isnan(ap.mean))
        fputs("null", out);
    else
        fprintf(out, "[%.3f,%.3f,%.3f]", ap.mean, ap.at_50, ap.at_75);
}

static void put_summary(const Summary *summary, FILE *out) {
    fprintf(out, "measured: \"%s\", iou: %g, ap: ", summary_measured(summary), summary->min_iou);
    put_ap(summary->all.ap, out);
    fputs(",\napByClass: [", out);
    for (size_t i = 0; i < summary->classes.count; i++) {
        put_ap(summary->classes.items[i].ap, out);
        fputc(',', out);
    }
    fputs("],\nmatrix: [", out);
    for (size_t i = 0; i < summary->matrix.count; i++) {
        Confusion cell = summary->matrix.items[i];
        fprintf(out, "[%d,%d,%zu],", (int32_t)cell.truth, (int32_t)cell.predicted, cell.count);
    }
    fputs("],\n", out);
}

// A run in which every input failed leaves an earlier page alone.
static void finish(Collector *collector, Report *report) {
    Gallery *gallery = (Gallery *)collector;
    RunOutputs *run = gallery->run;
    if (run->count && !gallery->has_outcomes)
        return;
    Report *own = &gallery->report;
    Names *names = &gallery->class_names;
    Summary *summary =
        run->job->declared.results.review ? &run->job->declared.results.review->summary : NULL;
    // The summary also has the classes of images that have no row. With them, the two number their
    // classes alike.
    if (summary && summary_finish(summary, own))
        for (size_t i = 0; i < summary->classes.count; i++)
            names_add(names, names_text(&summary->totals.class_names, (uint32_t)i), own);
    ClassOrder order = {0};
    bool is_ordered = !failed(own) && order_by_name(&order, names, own);
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    if (out && is_ordered) {
        fprintf(out, "%s" GALLERY_SIGNATURE "%s,\n", gallery_page, summary ? "true" : "false");
        put_class_names(names, order.numbers, out);
        if (summary)
            put_summary(summary, out);
        put_rows(gallery, order.places, out);
        fprintf(out, "};\n%s</script>\n</html>\n", gallery_script);
    }
    store_text(destination_of(gallery), out, &memory, is_ordered, own);
    free(order.numbers);
    if (!failed(own))
        log_message(LOG_NOTICE, "open %s in a browser", gallery->path);
    if (gallery->has_unshown_files)
        log_message(
            LOG_WARNING,
            "browsers do not show some of the results; add --format jpg or png, and if their samples are not u8 or u16, also --then convert --type u8 --normalize");
    report_merge(report, own, gallery->path);
}

static void release(Collector *collector) {
    Gallery *gallery = (Gallery *)collector;
    for (size_t i = 0; i < gallery->run->image_count; i++) {
        free(gallery->rows[i].paths.items);
        free(gallery->rows[i].facts.items);
    }
    names_release(&gallery->class_names);
}

Collector *gallery_open(RunOutputs *outputs, Report *report) {
    const Request *request = &outputs->job->request;
    Gallery *gallery =
        check_job(outputs, report)
            ? array_of_zeros(1, sizeof *gallery + outputs->image_count * sizeof(Row), report)
            : NULL;
    if (!gallery)
        return NULL;
    gallery->collector = (Collector){.add = add, .finish = finish, .release = release};
    gallery->run = outputs;
    pthread_mutex_init(&gallery->lock, NULL);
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
