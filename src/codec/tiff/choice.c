#include "codec/tiff/choice.h"

#include "codec/flaws.h"

static bool read_stack(Source *source, const Survey *survey, size_t page, Stack *stack,
                       Report *report) {
    if (!tiff_read_ome(source, survey, page, stack, report))
        return false;
    if (stack->flaw)
        return source->options.page_choice == PAGE_AS_GIVEN ||
               fail(report,
                    "its OME metadata %s; join the planes in one file, or read one directory of "
                    "this file with --page N",
                    stack->flaw);
    return stack->page_count || (tiff_read_imagej(source, survey, page, stack, report) &&
                                 tiff_read_qptiff(source, survey, page, stack, report));
}

static bool check_channels(const Survey *survey, const Stack *stack, Report *report) {
    for (size_t i = 0; i < stack->channels.count; i++)
        if (stack->channels.items[i].index >= survey->count)
            return fail_corrupt(report, "tif", "it has no directory for channel %zu", i);
    return true;
}

// Counts the true pages, and returns the index of the one with this number, or SIZE_MAX.
static size_t find_true_page(const Survey *survey, size_t page, size_t *count) {
    size_t index = SIZE_MAX;
    *count = 0;
    // libtiff is left to say what is wrong with a file whose only directory cannot be read.
    for (size_t i = 0; i < survey->count; i++)
        if ((survey->outlines[i].part == PART_PAGE || survey->count == 1) && (*count)++ == page)
            index = i;
    return index;
}

static bool choose_directory(Source *source, const Survey *survey, size_t page, Stack *stack,
                             Report *report) {
    size_t count, index = find_true_page(survey, page, &count);
    source->page_count = max_size(count, 1);
    if (source->options.page_choice == PAGE_AS_GIVEN) {
        if (page >= survey->chain_count)
            return survey->has_loop ? fail_corrupt(report, "tif", "its pages are linked in a loop")
                                    : fail_no_page(report, page, survey->chain_count);
        index = page;
    }
    if (index == SIZE_MAX)
        return count
                   ? fail_no_page(report, page, count)
                   : fail(
                         report,
                         "this slide holds only its label, or a picture that shows the label; to read that picture, use --page N");
    return ARRAY_APPEND(stack->channels, ((StackChannel){.index = index}), report);
}

// A mask is no part of its own, since it is read with its image.
static void count_other_parts(Source *source, const Survey *survey, Stack *stack) {
    size_t chosen = 0;
    for (size_t i = 0; i < survey->count; i++) {
        bool is_read = survey->outlines[i].part == PART_MASK;
        for (size_t k = 0; k < stack->channels.count; k++)
            is_read |= stack->channels.items[k].index == i;
        if (!is_read && source->other_part_count++ == source->options.page)
            chosen = i;
    }
    if (source->options.page_choice != PAGE_OTHER_PART)
        return;
    stack->channels.items[0] = (StackChannel){.index = chosen};
    *stack = (Stack){.channels = stack->channels};
    stack->channels.count = 1;
}

bool tiff_choose_page(Source *source, const Survey *survey, Stack *stack, Report *report) {
    PageChoice choice = source->options.page_choice;
    size_t page = choice == PAGE_AS_GIVEN || choice == PAGE_NUMBERED ? source->options.page : 0;
    if (!read_stack(source, survey, page, stack, report))
        return false;
    if (stack->page_count) {
        source->page_count = stack->page_count;
        if (page >= stack->page_count)
            return fail_no_page(report, page, stack->page_count);
    } else if (!choose_directory(source, survey, page, stack, report)) {
        return false;
    }
    if (survey->is_incomplete && choice != PAGE_AS_GIVEN)
        return fail_corrupt(report, "tif", "its directories overlap, or are too many to list");
    if (choice == PAGE_ONLY && source->page_count > 1)
        return fail_many_pages(report, source->page_count,
                               stack->page_count ? " (Z or T planes, or series)" : "",
                               source->options.is_in_archive);
    if (choice == PAGE_FIRST || choice == PAGE_OTHER_PART)
        count_other_parts(source, survey, stack);
    return check_channels(survey, stack, report);
}
