// OpenCV has no C interface, so one Python process times it, on the very same input samples.
#include <err.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "timing.h"

static FILE *requests, *replies;

static void start_python(void) {
    int ends[2];
    char command[96];
    if (pipe(ends) != 0)
        err(1, "pipe");
    signal(SIGPIPE, SIG_IGN);
    snprintf(command, sizeof command, "\"${PYTHON:-python3}\" bench/harness/opencv.py >/dev/fd/%d",
             ends[1]);
    requests = popen(command, "we");
    close(ends[1]);
    replies = fdopen(ends[0], "r");
    if (!requests || !replies)
        err(1, "%s", command);
}

double time_in_opencv(const BenchJob *job, const char *statements) {
    if (!requests)
        start_python();
    if (feof(replies))
        return NAN;
    fprintf(requests, "%zu %zu %zu\n%s", thread_pool_size(job->exec->threads), job->image_count,
            strlen(statements), statements);
    for (size_t i = 0; i < job->image_count; i++) {
        const Image *image = &job->images[i];
        Shape shape = image->shape;
        fprintf(requests, "%s %zu %zu %zu %d\n", sample_type_names[shape.type], shape.height,
                shape.width, shape.channels, job->is_input[i]);
        for (size_t y = 0; y < shape.height && job->is_input[i]; y++)
            fwrite(image_row(image, y), row_bytes(shape), 1, requests);
    }
    fflush(requests);
    char reply[64];
    if (fgets(reply, sizeof reply, replies))
        return strtod(reply, NULL);
    warnx("OpenCV is not timed; run `make bench`, or set PYTHON to one that has it");
    return NAN;
}
