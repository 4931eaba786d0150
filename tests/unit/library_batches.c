// What a loader's batches hold, and how long they and the loader live.
#include <sys/wait.h>
#include <unistd.h>

#include "harness/gpu_rig.h"
#include "harness/library_rig.h"

static const char *const folder[] = {"set", NULL};

static void check_numbers(NcvBatch *batch, NcvPart part, const void *expected, size_t bytes) {
    Fetched fetched = fetch_part(batch, part);
    CHECK_EQUAL(fetched.bytes, bytes);
    CHECK_THAT(memcmp(fetched.data, expected, bytes) == 0, "part %d differs", part);
    free(fetched.data);
}

#define CHECK_PART(batch, part, Type, ...)                                                         \
    check_numbers(batch, part, (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}))

static void load_labels(NcvContext *context, const char *device) {
    write_picture(create_file("set/dog/deep/a.ppm"), 0, 2, 2);
    write_picture(create_file("set/loose.ppm"), 0, 2, 2);
    write_picture(create_file("elsewhere/b.ppm"), 0, 2, 2);
    write_picture(create_file("s/1.ppm"), 0, 2, 2);
    create_text("s/1.cls", "17\n");
    create_text("s/1.txt", "a caption");
    run_shell("mkdir set/cat && ln -s ../elsewhere set/ant && tar --sort=name -cf s.tar s");
    NcvLoaderOptions options = loader_options(device, (const char *[]){"set/", "s.tar", NULL}, 9);
    NcvLoader *loader = open_loader(context, &options);
    NcvBatch *batch = next_batch(loader);
    CHECK(strcmp(ncv_loader_class(loader, 1), "cat") == 0 && !ncv_loader_class(loader, 3));
    ncv_loader_close(loader);
    CHECK_PART(batch, NCV_LABELS, int64_t, 0, 2, -1, 17);
    CHECK_PART(batch, NCV_HOST_LABELS, int64_t, 0, 2, -1, 17);
    CHECK(!ncv_batch_has(batch, NCV_BOXES) && !ncv_batch_tensor(batch, NCV_MASKS));
    CHECK(strcmp(ncv_batch_name(batch, 3), "s.tar/s/1.ppm") == 0);
    size_t count;
    const NcvField *fields = ncv_batch_fields(batch, 3, &count);
    CHECK(count == 2 && strcmp(fields[1].name, "txt") == 0 && fields[1].size == 9 &&
          memcmp(fields[1].bytes, "a caption", 9) == 0);
    ncv_batch_release(batch);
}

TEST(library_labels_samples_by_folder_or_member) {
    on_each_device(load_labels);
}

static void load_boxes_and_masks(NcvContext *context, const char *device) {
    write_picture(create_file("set/images/train/a.ppm"), 0, 4, 2);
    write_picture(create_file("set/images/train/b.ppm"), 1, 4, 2);
    create_text("set/labels/train/b.txt", "1 0.25 0.5 0.5 1\n0 0.875 0.25 0.25 0.5\n");
    create_text("set/data.yaml", "train: images/train\nval: images/train\nnames: [ant, bee]\n");
    create_text("masks/a.pgm", "P5 4 2 255\n\1\2\3\4\5\6\7\10");
    create_text("masks/b.pgm", "P5 4 2 65535\n\1\1\1\2\1\3\1\4\1\5\1\6\1\7\1\10");
    NcvLoaderOptions options = loader_options(device, (const char *[]){"set/data.yaml", NULL}, 2);
    options.images.steps =
        "crop --rect 1,0,3,2 --then transpose --mode flip-h --split train --masks masks/";
    NcvLoader *loader = open_loader(context, &options);
    NcvBatch *batch = next_batch(loader);
    CHECK(strcmp(ncv_loader_class(loader, 1), "bee") == 0 && !ncv_batch_has(batch, NCV_LABELS));
    CHECK_PART(batch, NCV_BOXES, float, 1, 1, 2, 0, 3, 2, 1, 0, 0, 0, 1, 1);
    CHECK_PART(batch, NCV_MASKS, int32_t, 4, 3, 2, 8, 7, 6, 260, 259, 258, 264, 263, 262);
    CHECK_PART(batch, NCV_ORIGINS, int64_t, 1, 0, 1, 0);
    ncv_batch_release(batch);
    ncv_loader_close(loader);

    create_text("boxes.csv", "image,class,x,y,w,h\na.ppm,wasp,0,0,1,1\nb.ppm,bee,1,1,2,1\n");
    options = loader_options(device, (const char *[]){"set/images/train", NULL}, 1);
    options.images.steps = "--rects boxes.csv --masks masks/";
    batch = next_batch(loader = open_loader(context, &options));
    CHECK(strcmp(ncv_loader_class(loader, 1), "wasp") == 0);
    CHECK_PART(batch, NCV_BOXES, float, 0, 1, 0, 0, 1, 1);
    CHECK_PART(batch, NCV_MASKS, uint8_t, 1, 2, 3, 4, 5, 6, 7, 8);
    ncv_batch_release(batch);
    ncv_loader_close(loader);
}

TEST(library_moves_boxes_and_masks_with_the_pixels) {
    on_each_device(load_boxes_and_masks);
}

// Returns the number of patches, after checking each against the formula.
static size_t check_patches(NcvLoader *loader, size_t side) {
    size_t count = 0;
    int64_t last = -1;
    for (NcvBatch *batch; (batch = next_batch(loader)); ncv_batch_release(batch)) {
        Fetched images = fetch_part(batch, NCV_IMAGES), origins = fetch_part(batch, NCV_ORIGINS),
                indices = fetch_part(batch, NCV_INDICES);
        const uint8_t *sample = images.data;
        for (size_t i = 0; i < ncv_batch_size(batch); i++, count++) {
            const int64_t *origin = (int64_t *)origins.data + 2 * i,
                          index = ((int64_t *)indices.data)[i];
            int64_t place = index << 40 | origin[1] << 20 | origin[0];
            CHECK(place > last);
            last = place;
            for (size_t k = 0; k < side * side * 3; k++)
                CHECK_EQUAL(*sample++, sample_at((size_t)index, (size_t)origin[0] + k / 3 % side,
                                                 (size_t)origin[1] + k / 3 / side, k % 3));
        }
        free(images.data);
        free(origins.data);
        free(indices.data);
    }
    return count;
}

// The patches of each large image take 10 MB, and an eighth of the memory is for those that wait.
static void load_patches(NcvContext *context, const char *device) {
    static const size_t sizes[][2] = {{64, 64}, {256, 1088}, {96, 64}, {256, 1088}, {128, 128}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        write_picture(create_file("set/%zu.ppm", i), i, sizes[i][0], sizes[i][1]);
    setenv("NCVTOOL_STRIP_ROWS", "64", true);
    NcvLoaderOptions options = loader_options(device, folder, 50);
    options.images.steps = "crop --grid 64x64 --overlap 48";
    options.images.max_memory = *device == 'g' ? 32 << 20 : 7 << 20;
    NcvLoader *loader = open_loader(context, &options);
    options.world = 3;
    options.rank = 1;
    NcvLoader *rank = open_loader(context, &options);
    unsetenv("NCVTOOL_STRIP_ROWS");
    CHECK_EQUAL(check_patches(loader, 64), 1 + 13 * 65 + 3 + 13 * 65 + 25);
    ncv_batch_release(next_batch(loader));
    ncv_loader_close(loader);
    CHECK_EQUAL(ncv_loader_length(rank), 12);
    CHECK_EQUAL(check_patches(rank, 64), 573);
    ncv_loader_close(rank);
}

TEST(library_hands_out_the_patches_of_large_images_in_little_memory) {
    on_each_device(load_patches);
}

static void load_unlike_sizes(NcvContext *context, const char *device) {
    for (size_t i = 0; i < 40; i++)
        write_picture(create_file("set/%02zu.ppm", i), i, i % 7 == 1 ? 300 : 4, i % 7 ? 200 : 3);
    NcvLoaderOptions options = loader_options(device, folder, 1);
    options.images.max_memory = 1 << 20;
    NcvLoader *loader = open_loader(context, &options);
    Seen seen = see_epoch(loader);
    for (size_t i = 0; i < 40; i++)
        CHECK_EQUAL(seen.corners[i], i);
    ncv_loader_close(loader);
    options.batch_size = 2;
    loader = open_loader(context, &options);
    NcvBatch *batch;
    NcvError error;
    CHECK_EQUAL(ncv_loader_next(loader, -1, &batch, &error), NCV_ERROR_USAGE);
    CHECK_CONTAINS(error.cause, "set/00.ppm gives 4x3 and set/01.ppm gives 300x200; end the steps");
    ncv_loader_close(loader);
}

TEST(library_takes_unlike_sizes_only_in_batches_of_one) {
    on_each_device(load_unlike_sizes);
}

// The emulator runs the consumer's copy only when somebody waits for it.
static void hold_batches(NcvContext *context, const char *device) {
    write_set(60);
    NcvLoaderOptions options = loader_options(device, folder, 2);
    NcvLoader *loader = open_loader(context, &options);
    NcvBatch *first = next_batch(loader), *second = next_batch(loader);
    DLManagedTensor *kept = ncv_batch_tensor(first, NCV_IMAGES),
                    *copied = ncv_batch_tensor(second, NCV_IMAGES);
    Rig rig = {0};
    uint8_t *corners = NULL;
    if (*device == 'g') {
        rig_open(&rig, test_gpu());
        corners = exec_alloc(&rig.host, 2);
        exec_copy(&rig.gpu, corners, copied->dl_tensor.data, 1);
    }
    copied->deleter(copied);
    ncv_batch_release(first);
    ncv_batch_release(second);
    CHECK_EQUAL(see_epoch(loader).count, 56);
    ncv_loader_close(loader);
    if (corners) {
        exec_copy(&rig.gpu, corners + 1, kept->dl_tensor.data, 1);
        CHECK(exec_wait(&rig.gpu) && corners[0] == 2 && corners[1] == 0);
        rig_clear(&rig);
    } else {
        CHECK_EQUAL(((uint8_t *)kept->dl_tensor.data)[3], sample_at(0, 1, 0, 0));
    }
    kept->deleter(kept);
}

TEST(library_reuses_no_batch_that_is_held_or_being_read) {
    on_each_device(hold_batches);
}

// ThreadSanitizer does not allow threads in the child of a process that has some.
#ifndef __SANITIZE_THREAD__
static bool works_in_child(NcvContext *context, NcvLoader *loader, const NcvOptions *options) {
    NcvBatch *batch;
    bool is_refused = ncv_loader_next(loader, -1, &batch, NULL) == NCV_ERROR_FORKED;
    ncv_loader_close(loader);
    NcvStatus status =
        ncv_read(context, &(NcvSource){.name = "set/c00/001.ppm"}, 1, options, &batch, NULL);
    return is_refused && status == (*options->device == 'g' ? NCV_ERROR_FORKED : NCV_OK);
}

static void fork_in_an_epoch(NcvContext *context, const char *device) {
    write_set(30);
    NcvLoaderOptions options = loader_options(device, folder, 2);
    NcvLoader *loader = open_loader(context, &options);
    NcvBatch *batch;
    CHECK_EQUAL(ncv_read(context, &(NcvSource){.name = "set/c00/001.ppm"}, 1, &options.images,
                         &batch, NULL),
                NCV_OK);
    Seen seen = {0};
    see_batches(loader, 1, &seen);
#ifdef __SANITIZE_ADDRESS__
    // AddressSanitizer's allocator stays locked in the child if a lane was using it.
    sleep(2);
#endif
    pid_t child = fork();
    alarm(child ? 0 : 60);
    ncv_batch_release(batch);
    if (!child)
        _exit(!works_in_child(context, loader, &options.images) || usleep(200000) != 0);
    // While the child lives, the two share their pages.
    see_batches(loader, SIZE_MAX, &seen);
    see_batches(loader, SIZE_MAX, &seen);
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK_EQUAL(seen.count, 60);
    for (size_t i = 0; i < seen.count; i++)
        CHECK_EQUAL(seen.corners[i], i % 30);
    ncv_cancel(context);
    CHECK_EQUAL(ncv_loader_next(loader, -1, &batch, NULL), NCV_ERROR_CANCELLED);
    ncv_loader_close(loader);
}

TEST(library_works_or_says_why_not_after_a_fork) {
    if (getenv("UNDER_QEMU"))
        test_skip("qemu 7.2 itself aborts when the child of a threaded process starts a thread");
    on_each_device(fork_in_an_epoch);
}
#endif

#ifdef CUDA_EMULATED
static void load_with_foreign_kernels(NcvContext *context, const char *device) {
    write_set(4);
    bool insists = *device == 'g';
    NcvLoaderOptions options = loader_options(insists ? device : "auto", folder, 2);
    NcvLoader *loader = NULL;
    NcvError error;
    setenv("NCVTOOL_EMULATOR_PTX", "80", 1);
    NcvStatus status = ncv_loader_open(context, &options, &loader, &error);
    unsetenv("NCVTOOL_EMULATOR_PTX");
    CHECK_EQUAL(status, insists ? NCV_ERROR_DEVICE : NCV_OK);
    if (insists) {
        CHECK_CONTAINS(error.cause, "built only for newer cards");
        return;
    }
    CHECK_EQUAL(see_epoch(loader).count, 4);
    ncv_loader_close(loader);
}

TEST(library_says_at_once_that_the_card_cannot_run_its_kernels) {
    on_each_device(load_with_foreign_kernels);
}
#endif
