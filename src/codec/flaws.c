#include "codec/flaws.h"

#include <stdarg.h>
#include <stdio.h>

bool check_stated_size(const Source *source, size_t min_bytes, size_t present_bytes,
                       Report *report) {
    Shape shape = source->shape;
    size_t pixels = saturating_product(shape.width, shape.height);
    if (pixels == 0)
        return fail(report, "the image is empty: its header says %zux%zu", shape.width,
                    shape.height);
    uint64_t most = max_size(source->options.max_pixels, source->options.max_streamed_pixels);
    if (pixels > most)
        return fail(report,
                    "%zux%zu is more than the limit of %llu pixels; raise --max-pixels if the "
                    "size is right",
                    shape.width, shape.height, (unsigned long long)most);
    if (min_bytes > present_bytes)
        return fail(report,
                    "truncated %s file: %zux%zu pixels cannot fit in its %zu bytes of data; copy "
                    "or export it again",
                    source->codec->name, shape.width, shape.height, present_bytes);
    return true;
}

bool note_damage(const ReadOptions *options, Report *report, const char *format, const char *flaw,
                 ...) {
    char text[REPORT_WARNING_BYTES / 2];
    va_list arguments;
    va_start(arguments, flaw);
    vsnprintf(text, sizeof text, flaw, arguments);
    va_end(arguments);
    if (options->is_strict)
        return fail(report, "damaged %s file: %s; copy or export it again", format, text);
    add_warning(report, "damaged %s file, read all the same: %s", format, text);
    return true;
}

void refuse_results(Source *source, Report *report, const char *message, ...) {
    char text[REPORT_CAUSE_BYTES];
    va_list arguments;
    va_start(arguments, message);
    vsnprintf(text, sizeof text, message, arguments);
    va_end(arguments);
    source->metadata.refusal = source_keep_text(source, text, strlen(text), report);
}

bool fail_truncated(Report *report, const char *format) {
    return fail(report, "truncated %s file: it ends early; copy or export it again", format);
}

bool fail_corrupt(Report *report, const char *format, const char *cause, ...) {
    char text[REPORT_CAUSE_BYTES / 2];
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(text, sizeof text, cause, arguments);
    va_end(arguments);
    return fail(report, "corrupt %s file: %s; copy or export it again", format, text);
}

bool fail_unsupported(Report *report, const char *what) {
    return fail(report, "%s is not supported; convert it to PNG or NPY with another tool", what);
}

void warn_of_loss(Report *report, const char *what) {
    add_warning(report, "editing in place does not keep %s", what);
}

void warn_of_gain_map(Report *report) {
    add_warning(
        report,
        "its HDR gain map is not kept, so the result has only the standard range of brightness");
}

bool fail_no_page(Report *report, size_t page, size_t count) {
    return fail(report, "there is no page %zu: the file has %zu, counted from 0", page, count);
}

bool fail_many_pages(Report *report, size_t count, const char *remark, bool is_in_archive) {
    return fail(report,
                "this file holds %zu pages%s; choose one with --page N, counted from 0, or %stake "
                "them all with --page all",
                count, remark, is_in_archive ? "unpack the archive and " : "");
}
