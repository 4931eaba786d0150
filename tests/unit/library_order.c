// The order of a loader's samples: shuffles, ranks, failures and resuming.
#include <stdlib.h>
#include <sys/resource.h>

#include "harness/library_rig.h"

enum {
    COUNT = 47,
};

static const char *const folder[] = {"set", NULL};
static const char *const archives[] = {"a.tar", "b.tar.gz", "c.tar", NULL};

static void write_archives(void) {
    run_shell(
        "cd set && tar --sort=name -cf ../a.tar c00 c01 && tar --sort=name -czf ../b.tar.gz c02 "
        "&& tar --sort=name -cf ../c.tar c03 c04");
}

typedef struct {
    size_t next;
    char path[64];
} Paths;

static NcvPullResult pull_path(void *user, NcvSource *source) {
    static char bytes[256];
    Paths *paths = user;
    if (paths->next == COUNT) {
        paths->next = 0;
        return NCV_PULL_ENDED;
    }
    snprintf(paths->path, sizeof paths->path, "set/c%02zu/%03zu.ppm", paths->next / 10,
             paths->next);
    FILE *file = fopen(paths->path, "r");
    if (!file)
        return NCV_PULL_FAILED;
    paths->next++;
    *source = (NcvSource){paths->path, bytes, fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    return NCV_PULL_GAVE;
}

// The three kinds are a folder, archives and a callback, all of the same images.
static NcvLoaderOptions options_of_kind(size_t kind, const char *device, Paths *paths) {
    NcvLoaderOptions options = loader_options(device,
                                              kind == 0   ? folder
                                              : kind == 1 ? archives
                                                          : NULL,
                                              5);
    options.shuffle_buffer = 9;
    options.pull = kind == 2 ? pull_path : NULL;
    options.pull_user = paths;
    *paths = (Paths){0};
    return options;
}

static size_t count_distinct(const Seen *seen, bool is_there[COUNT]) {
    size_t distinct = 0;
    for (size_t i = 0; i < seen->count; i++) {
        CHECK_EQUAL(seen->corners[i], seen->indices[i]);
        distinct += !is_there[seen->indices[i]];
        is_there[seen->indices[i]] = true;
    }
    return distinct;
}

static void keep_order(NcvContext *context, const char *device) {
    write_set(COUNT);
    write_archives();
    for (size_t kind = 0; kind < 6; kind++) {
        Paths paths;
        NcvLoaderOptions options = options_of_kind(kind / 2, device, &paths);
        options.drop_last = kind % 2;
        NcvLoader *loader = open_loader(context, &options);
        CHECK_EQUAL(ncv_loader_length(loader), options.pull ? -1 : 10 - options.drop_last);
        for (size_t epoch = 0; epoch < 3; epoch++) {
            Seen seen = see_epoch(loader);
            CHECK_EQUAL(seen.count, options.drop_last ? 45 : COUNT);
            for (size_t i = 0; i < seen.count; i++)
                CHECK(seen.indices[i] == (int64_t)i && seen.corners[i] == i);
            CHECK_EQUAL(ncv_loader_position(loader).epoch, epoch + 1);
        }
        ncv_loader_close(loader);
    }
}

TEST(library_keeps_the_order_of_folders_archives_and_callbacks) {
    on_each_device(keep_order);
}

static void shuffle(NcvContext *context, const char *device) {
    write_set(COUNT);
    write_archives();
    for (size_t kind = 0; kind < 3; kind++) {
        Seen seen[2][2];
        for (size_t run = 0; run < 2; run++) {
            Paths paths;
            NcvLoaderOptions options = options_of_kind(kind, run ? device : "cpu", &paths);
            options.shuffle = true;
            options.images.steps = "crop --random 4x3 --then transpose --mode flip-h --chance 0.5";
            options.images.threads = run ? 4 : 1;
            NcvLoader *loader = open_loader(context, &options);
            for (size_t epoch = 0; epoch < 2; epoch++)
                seen[run][epoch] = see_epoch(loader);
            ncv_loader_close(loader);
        }
        CHECK(saw_the_same(&seen[0][0], &seen[1][0]) && saw_the_same(&seen[0][1], &seen[1][1]));
        size_t same_places = 0, same_crops = 0, pairs = 0;
        for (size_t i = 0; i < COUNT; i++)
            for (size_t k = 0; k < COUNT; k++)
                if (seen[0][0].indices[i] == seen[0][1].indices[k]) {
                    pairs++;
                    same_places += i == k;
                    same_crops += seen[0][0].corners[i] == seen[0][1].corners[k];
                }
        CHECK(pairs == COUNT && same_places < COUNT / 3 && same_crops < COUNT / 3);
    }
}

TEST(library_shuffles_and_crops_anew_in_each_epoch_alike_on_any_device) {
    on_each_device(shuffle);
}

static void spoil_images(void) {
    create_text("set/c00/003.ppm", "P6 8 6 255\n");
    create_text("set/c02/020.ppm", "no image");
    create_text("set/c04/046.ppm", "");
}

static void share_among_ranks(NcvContext *context, const char *device) {
    write_set(COUNT);
    spoil_images();
    write_archives();
    for (size_t kind = 0; kind < 6; kind++) {
        bool is_there[COUNT] = {0};
        size_t distinct = 0, failures = 0;
        for (size_t rank = 0; rank < 3; rank++) {
            Paths paths;
            NcvLoaderOptions options = options_of_kind(kind / 2, device, &paths);
            options.shuffle = kind % 2;
            options.skips_errors = true;
            options.rank = rank;
            options.world = 3;
            NcvLoader *loader = open_loader(context, &options);
            Seen seen = see_epoch(loader);
            CHECK(seen.count == 16 && seen.batches == 4);
            distinct += count_distinct(&seen, (bool[COUNT]){0});
            count_distinct(&seen, is_there);
            failures += ncv_loader_failure_count(loader);
            ncv_loader_close(loader);
        }
        CHECK(distinct == COUNT - 3 && failures == 3);
        for (size_t i = 0; i < COUNT; i++)
            CHECK_EQUAL(is_there[i], i != 3 && i != 20 && i != 46);
    }
}

TEST(library_gives_ranks_as_many_batches_whatever_fails) {
    on_each_device(share_among_ranks);
}

static void resume_anywhere(NcvContext *context, const char *device) {
    write_set(COUNT);
    spoil_images();
    write_archives();
    for (size_t kind = 0; kind < 7; kind++) {
        Paths paths;
        NcvLoaderOptions options = options_of_kind(kind / 2 % 3, device, &paths);
        options.shuffle = options.skips_errors = true;
        options.images.steps = kind == 6 ? "crop --grid 4x2" : "crop --random 4x3";
        options.batch_size = kind == 6 ? 25 : 5;
        options.world = kind % 2 || kind == 6 ? 3 : 1;
        NcvLoader *loader = open_loader(context, &options);
        const NcvPosition start = {.epoch = 4};
        ncv_loader_start(loader, start, NULL);
        Seen whole = see_epoch(loader);
        for (size_t first = 1; first <= whole.batches; first += options.world > 1 ? 1 : 4) {
            Seen parts = {0};
            paths.next = 0;
            ncv_loader_start(loader, start, NULL);
            see_batches(loader, first, &parts);
            NcvLoader *later = open_loader(context, &options);
            paths.next = 0;
            ncv_loader_start(later, ncv_loader_position(loader), NULL);
            see_batches(later, SIZE_MAX, &parts);
            ncv_loader_close(later);
            CHECK_THAT(saw_the_same(&whole, &parts), "kind %zu differs after %zu", kind, first);
        }
        ncv_loader_close(loader);
    }
}

TEST(library_resumes_after_any_batch) {
    on_each_device(resume_anywhere);
}

static void meet_failures(NcvContext *context, const char *device) {
    write_set(COUNT);
    create_text("set/c01/012.ppm", "no image");
    NcvLoaderOptions options = loader_options(device, folder, 5);
    NcvLoader *loader = open_loader(context, &options);
    NcvBatch *batch;
    NcvError error;
    for (int pass = 0; pass < 2; pass++) {
        Seen seen = {0};
        see_batches(loader, 2, &seen);
        for (int i = 0; i < 2; i++)
            CHECK_EQUAL(ncv_loader_next(loader, -1, &batch, &error), NCV_ERROR_DATA);
        CHECK(seen.count == 10 && strcmp(error.file, "set/c01/012.ppm") == 0);
        ncv_loader_start(loader, (NcvPosition){0}, NULL);
    }
    ncv_loader_close(loader);

    write_archives();
    run_shell("truncate -s 4000 c.tar");
    options = loader_options(device, archives, 4);
    options.skips_errors = true;
    loader = open_loader(context, &options);
    for (int epoch = 0; epoch < 2; epoch++) {
        Seen seen = see_epoch(loader);
        CHECK(seen.count >= 29 && seen.count < 33 && seen.batches == divide_up(seen.count, 4));
        CHECK(seen.indices[11] == 11 && seen.indices[12] == 13);
    }
    CHECK_EQUAL(ncv_loader_failure_count(loader), 2);
    CHECK(ncv_loader_failure(loader, 0, &error) && strcmp(error.file, "a.tar/c01/012.ppm") == 0);
    CHECK(ncv_loader_failure(loader, 1, &error) && strcmp(error.file, "c.tar") == 0);
    ncv_loader_close(loader);

    options.images.max_memory = 100;
    loader = open_loader(context, &options);
    CHECK_EQUAL(ncv_loader_next(loader, -1, &batch, &error), NCV_ERROR_DATA);
    CHECK_CONTAINS(error.cause, "raise max_memory to");
    ncv_loader_close(loader);
}

TEST(library_raises_or_lists_failures) {
    on_each_device(meet_failures);
}

static void load_many_archives(NcvContext *context, const char *device) {
    write_set(2);
    run_shell("tar -cf one.tar set/c00/000.ppm");
    const char *inputs[601] = {0};
    for (size_t i = 0; i + 1 < COUNT_OF(inputs); i++)
        inputs[i] = i % 200 ? "one.tar" : "set/c00/001.ppm";
    NcvLoaderOptions options = loader_options(device, inputs, 64);
    options.shuffle = true;
    NcvLoader *loader = open_loader(context, &options);
    struct rlimit earlier;
    getrlimit(RLIMIT_NOFILE, &earlier);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){400, earlier.rlim_max});
    Seen seen = see_epoch(loader);
    setrlimit(RLIMIT_NOFILE, &earlier);
    CHECK_EQUAL(seen.count, 600);
    ncv_loader_close(loader);
}

TEST(library_shuffles_more_archives_than_may_be_open) {
    on_each_device(load_many_archives);
}
