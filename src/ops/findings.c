#include "ops/findings.h"

static void add_counts(BoxCounts *sum, BoxCounts more) {
    sum->boxes += more.boxes, sum->found += more.found;
    sum->false_alarms += more.false_alarms, sum->missed += more.missed;
    sum->crowds += more.crowds, sum->difficult += more.difficult;
}

void add_to_class_number(Findings *findings, uint32_t number, BoxCounts more) {
    add_counts(&findings->classes.items[number], more);
    add_counts(&findings->counts, more);
}

uint32_t add_to_class(Findings *findings, Span name, BoxCounts more, Report *report) {
    uint32_t number = ARRAY_RESERVE(findings->classes, 1, report)
                          ? names_add(&findings->class_names, name, report)
                          : NO_NAME;
    if (number == NO_NAME)
        return NO_NAME;
    if (number == findings->classes.count)
        findings->classes.items[findings->classes.count++] = (BoxCounts){0};
    add_to_class_number(findings, number, more);
    return number;
}

static int compare_names(const void *a, const void *b, void *names) {
    Span first = names_text(names, *(const uint32_t *)a);
    Span second = names_text(names, *(const uint32_t *)b);
    int order = memcmp(first.start, second.start, min_size(first.length, second.length));
    return order ? order : (first.length > second.length) - (first.length < second.length);
}

bool order_by_name(ClassOrder *order, const Names *class_names, Report *report) {
    size_t count = names_count(class_names);
    uint32_t *numbers = array_of_zeros(2 * count, sizeof *numbers, report);
    if (!numbers)
        return false;
    *order = (ClassOrder){.numbers = numbers, .places = numbers + count};
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
    qsort_r(numbers, count, sizeof *numbers, compare_names, (void *)class_names);
    for (uint32_t i = 0; i < count; i++)
        order->places[numbers[i]] = i;
    return true;
}

void findings_release(Findings *findings) {
    names_release(&findings->class_names);
    free(findings->classes.items);
    free(findings->confusions.items);
    free(findings->scores.items);
}
