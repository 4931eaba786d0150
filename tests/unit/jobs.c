// Whole jobs, run from the threads of a program that is not the command line.
#include <dirent.h>
#include <ftw.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "arguments/steps.h"
#include "base/file.h"
#include "base/thread.h"
#include "harness/test.h"
#include "run/runner.h"

enum {
    SIDE = 64,
    MAX_WORDS = 16,
};

typedef struct {
    char folder[64], line[512];
    char *words[MAX_WORDS];
    Arguments arguments;
    Context context;
    pthread_barrier_t *meeting; // The job waits here twice, after its first strip.
    _Atomic size_t warnings, foreign_messages;
    const Operation *first_step; // If it is not NULL, it stands in for the line's own.
    bool is_whole;
    Report report, outcome;
} Caller;

static FILE *open_in(const Caller *caller, const char *name, const char *mode) {
    char path[128];
    snprintf(path, sizeof path, "%.63s/%s", caller->folder, name);
    return fopen(path, mode);
}

// Row y of in.pgm holds `first` + y.
static void make_folder(Caller *caller, int first) {
    *caller = (Caller){.folder = "/tmp/ncvtool-job-XXXXXX"};
    CHECK(mkdtemp(caller->folder));
    FILE *file = open_in(caller, "in.pgm", "w");
    CHECK(file);
    fprintf(file, "P5 %d %d 255\n", SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++)
        fputc(first + i / SIDE, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(const Caller *caller) {
    CHECK_EQUAL(nftw(caller->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

static size_t count_entries(const Caller *caller) {
    DIR *folder = opendir(caller->folder);
    CHECK(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

static void hear(void *context, LogLevel level, const char *file, const char *message) {
    Caller *caller = context;
    caller->warnings += level == LOG_WARNING;
    caller->foreign_messages +=
        level == LOG_WARNING && !strstr(file ? file : message, caller->folder);
}

static void begin(void *context, size_t input_count, size_t image_count) {
    (void)image_count;
    (void)context, (void)input_count;
}

static void finish(void *context, const Outcome *outcome) {
    Caller *caller = context;
    if (failed(&outcome->report))
        caller->outcome = outcome->report;
}

static void meet_once(void *context, double share) {
    Caller *caller = context;
    (void)share;
    for (int i = 0; caller->meeting && i < 2; i++)
        pthread_barrier_wait(caller->meeting);
    caller->meeting = NULL;
}

static void parse_line(Caller *caller) {
    int count = 1;
    for (char *rest = caller->words[0] = caller->line; rest;)
        caller->words[count++] = strsep(&rest, " ");
    CHECK(parse_arguments(count, caller->words, &caller->arguments, &caller->report));
}

static void *run_line(void *context) {
    Caller *caller = context;
    Job job;
    context_open(&caller->context, (LogHandler){.handle = hear, .context = caller});
    if (prepare_job(&caller->arguments, &job, &caller->report)) {
        job.request.strip_rows = caller->is_whole ? 0 : 8;
        if (caller->first_step)
            job.steps[0].operation = caller->first_step;
        run_job(
            &caller->context, &job,
            &(Observer){.context = caller, .begin = begin, .finish = finish, .advance = meet_once},
            &caller->report);
    }
    release_arguments(&caller->arguments);
    context_close(&caller->context);
    return NULL;
}

static int last_byte_of(const Caller *caller, const char *name) {
    FILE *file = open_in(caller, name, "r");
    CHECK_THAT(file, "%s is missing", name);
    fseek(file, -1, SEEK_END);
    int byte = fgetc(file);
    fclose(file);
    return byte;
}

// The two jobs are both in the middle of their input when the one with this index, if any, is
// cancelled.
static void run_two(size_t cancelled, const char *device) {
    Caller callers[2];
    pthread_t threads[2];
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, 3);
    static const char *const steps[] = {"crop --grid 32x8", "pyramid --tile 32 --overlap 0"};
    static const char *const outputs[] = {"{x}_{y}.pnm", "t.dzi"};
    for (size_t i = 0; i < 2; i++) {
        Caller *caller = &callers[i];
        make_folder(caller, 100 * (int)i);
        // The file of an unread format earns a warning, which has to reach this job's handler.
        fclose(open_in(caller, "photo.jxl", "w"));
        char folder[sizeof caller->folder];
        memcpy(folder, caller->folder, sizeof folder);
        snprintf(caller->line, sizeof caller->line,
                 "%s %.63s -o %.63s/%s --format pnm -j3 --device %s", steps[i], folder, folder,
                 outputs[i], device);
        parse_line(caller);
        caller->meeting = &meeting;
    }
    for (size_t i = 0; i < 2; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, run_line, &callers[i]), 0);
    pthread_barrier_wait(&meeting);
    if (cancelled < 2)
        context_cancel(&callers[cancelled].context);
    pthread_barrier_wait(&meeting);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < 2; i++) {
        const Caller *caller = &callers[i];
        CHECK_EQUAL(caller->report.failure, i == cancelled ? FAILURE_CANCELLED : FAILURE_NONE);
        CHECK_EQUAL(caller->warnings, 1);
        CHECK_EQUAL(caller->foreign_messages, 0);
        if (i == cancelled)
            CHECK_EQUAL(count_entries(caller), 2);
        else
            CHECK_EQUAL(last_byte_of(caller, i ? "t_files/6/1_1.pnm" : "32_56.pnm"),
                        100 * i + SIDE - 1);
        remove_folder(caller);
    }
}

TEST(jobs_run_two_at_once_and_either_can_be_cancelled) {
    for (size_t cancelled = 0; cancelled <= 2; cancelled++) {
        run_two(cancelled, "cpu");
        if (test_gpu())
            run_two(cancelled, "gpu");
    }
}

TEST(jobs_read_and_write_decimal_points_whatever_the_programs_locale) {
    Caller caller;
    make_folder(&caller, 0);
    snprintf(caller.line, sizeof caller.line,
             "localedef -i de_DE -f ISO-8859-1 %s/comma 2>/dev/null", caller.folder);
    // NOLINTNEXTLINE(cert-env33-c): the command holds nothing but this test's own folder.
    bool is_made = system(caller.line) == 0;
    setenv("LOCPATH", caller.folder, true);
    bool has_comma = is_made && setlocale(LC_NUMERIC, "comma");
    unsetenv("LOCPATH");
    FILE *boxes = open_in(&caller, "boxes.txt", "w");
    CHECK(boxes);
    fputs("1.5 2.5 8 9\n", boxes);
    fclose(boxes);
    snprintf(caller.line, sizeof caller.line,
             "transpose %s/in.pgm -o %s/ --rects %s/boxes.txt --rects-out %s/out.csv --device cpu",
             caller.folder, caller.folder, caller.folder, caller.folder);
    parse_line(&caller);
    run_line(&caller);
    char text[256] = "", own[8];
    snprintf(own, sizeof own, "%.1f", 0.5);
    setlocale(LC_NUMERIC, "C");
    FILE *out = open_in(&caller, "out.csv", "r");
    CHECK_THAT(out && fread(text, 1, sizeof text - 1, out), "%s", caller.report.cause);
    fclose(out);
    remove_folder(&caller);
    if (!has_comma)
        test_skip("localedef cannot make a locale with a decimal comma");
    CHECK_CONTAINS(text, "2.5,1.5,9,8");
    CHECK_CONTAINS(own, "0,5");
}

// The plain C run of --verify has no threads, and gets another value.
static void fill_unevenly(const void *settings, Task *task) {
    (void)settings;
    Image *pixels = &task->input.pixels;
    bool is_reference = !exec_host(task->exec)->threads;
    exec_set_bytes(task->exec, pixels->data, is_reference ? 1 : 2,
                   pixels->pitch * (pixels->shape.height - 1) + SIDE);
    add_result(task, *pixels, NO_LEVEL);
}

TEST(jobs_fail_under_verify_if_a_step_differs_from_plain_c) {
    static const Operation uneven = {
        .effect = picks_values, .apply = fill_unevenly, .takes_strips = true};
    static const char *const ways[] = {"crop --grid 32x32", "crop --grid 32x32",
                                       "pyramid --layout dzi", "pyramid --layout cog"};
    for (size_t i = 0; i < COUNT_OF(ways) * (test_gpu() ? 2 : 1); i++) {
        Caller caller;
        make_folder(&caller, 0);
        caller.first_step = &uneven;
        caller.is_whole = i % COUNT_OF(ways) == 0;
        snprintf(caller.line, sizeof caller.line,
                 "convert %s/in.pgm --then %s -o %s/ --verify -j2 --device %s", caller.folder,
                 ways[i % COUNT_OF(ways)], caller.folder, i < COUNT_OF(ways) ? "cpu" : "gpu");
        parse_line(&caller);
        run_line(&caller);
        size_t entries = count_entries(&caller);
        remove_folder(&caller);
        CHECK_CONTAINS(caller.outcome.cause, "--verify: x 0, y 0");
        CHECK_EQUAL(entries, 1);
    }
}

static void note_surroundings(void *context) {
    *(locale_t *)context = uselocale(NULL);
    log_message(LOG_WARNING, "from a thread");
}

TEST(jobs_pass_their_locale_and_log_on_to_their_threads) {
    Caller caller = {0};
    context_open(&caller.context, (LogHandler){.handle = hear, .context = &caller});
    locale_t found = NULL;
    pthread_t thread;
    bool has_run =
        thread_start(&thread, note_surroundings, &found) && pthread_join(thread, NULL) == 0;
    bool is_same = found == caller.context.locale;
    context_close(&caller.context);
    CHECK(has_run && is_same);
    CHECK_EQUAL(caller.warnings, 1);
}
