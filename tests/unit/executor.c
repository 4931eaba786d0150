#include "harness/differential.h"

static void copy_through_the_arena(Trial *trial) {
    Image source = trial_input(trial, trial->shape, CONTENT_ANY);
    Image scratch = exec_alloc_image(trial->exec, trial->shape);
    Image target = trial_output(trial, trial->shape);
    exec_copy_image(trial->exec, &scratch, &source);
    Image on_host = exec_download_image(trial->exec, &scratch);
    Image back = exec_upload_image(trial->exec, &on_host);
    exec_copy_image(trial->exec, &target, &back);
    trial_result(trial, &scratch);
}

TEST(executor_copies_images) {
    differential(&(Differential){.body = copy_through_the_arena, .keeps_nan_payloads = true});
}
