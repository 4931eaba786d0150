#include "rects/formats/read_keypoints.h"

#include "rects/formats/number.h"
#include "rects/formats/yaml_file.h"
#include "rects/keypoint_pairs.h"

// Returns false unless an item of a list is a whole number from 0 up to `end`.
static bool item_below(yaml_document_t *document, const yaml_node_t *list, size_t index, size_t end,
                       size_t *number) {
    double value;
    if (!parse_number(yaml_text(yaml_item(document, list, index)), &value) || !is_whole(value) ||
        value < 0 || value >= (double)end)
        return false;
    *number = (size_t)value;
    return true;
}

static void read_shape(ClassNames *names, yaml_document_t *document, const yaml_node_t *node) {
    size_t count, values;
    names->has_keypoints = node;
    if (yaml_length(node) == 2 && item_below(document, node, 0, MAX_KEYPOINTS + 1, &count) &&
        item_below(document, node, 1, 4, &values) && values >= 2) {
        names->keypoint_count = count;
        names->keypoint_values = values;
    }
}

static bool read_flip_idx(ClassNames *names, yaml_document_t *document, const yaml_node_t *node,
                          const char *path, Report *report) {
    size_t length = yaml_length(node),
           count = names->keypoint_count ? names->keypoint_count : length,
           line = node->start_mark.line + 1;
    if (!length)
        return fail_at(report, path, line,
                       "flip_idx is not a list; write it as in flip_idx: [0, 2, 1]");
    if (length != count)
        return fail_at(report, path, line,
                       "flip_idx has %zu numbers, but kpt_shape has %zu keypoints; give each "
                       "keypoint its partner's number, or its own",
                       length, count);
    bool *is_taken = array_of_zeros(count, sizeof *is_taken, report);
    for (size_t i = 0, partner; i < count && !failed(report); i++) {
        if (!item_below(document, node, i, count, &partner) || is_taken[partner])
            fail_at(report, path, line,
                    "flip_idx must hold each number from 0 to %zu once; correct '%.*s'", count - 1,
                    QUOTED(yaml_text(yaml_item(document, node, i))));
        else
            is_taken[partner] = ARRAY_APPEND(names->flip_idx, (uint32_t)partner, report);
    }
    free(is_taken);
    return !failed(report);
}

static bool pair_listed_names(yaml_document_t *document, const yaml_node_t *list, size_t count,
                              uint32_t *partners, Report *report) {
    ARRAY_OF(char) lines = {0};
    for (size_t i = 0; i < count; i++) {
        Span name = yaml_text(yaml_item(document, list, i));
        for (size_t k = 0; k < name.length; k++)
            (void)ARRAY_APPEND(lines, name.start[k], report);
        (void)ARRAY_APPEND(lines, '\n', report);
    }
    bool are_paired =
        !failed(report) && yaml_length(list) == count &&
        pair_keypoint_names((Span){lines.items, lines.count}, count, partners, report);
    free(lines.items);
    return are_paired;
}

// kpt_names maps each class to a list of names. Since one flip_idx serves all the classes, their
// names must give the same pairs.
static void pair_by_names(ClassNames *names, yaml_document_t *document, const yaml_node_t *node,
                          Report *report) {
    size_t count = names->keypoint_count, bytes = count * sizeof *names->flip_idx.items;
    uint32_t *partners = array_of_zeros(count, sizeof *partners, report);
    bool agree = partners && ARRAY_RESERVE(names->flip_idx, count, report);
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top && agree; pair++) {
        agree = pair_listed_names(document, yaml_document_get_node(document, pair->value), count,
                                  partners, report) &&
                (!names->flip_idx.count || memcmp(names->flip_idx.items, partners, bytes) == 0);
        memcpy(names->flip_idx.items, partners, bytes);
        names->flip_idx.count = agree ? count : 0;
    }
    names->has_unpaired_keypoints = !agree;
    free(partners);
}

bool read_keypoint_layout(ClassNames *names, yaml_document_t *document, const char *path,
                          Report *report) {
    const yaml_node_t *root = yaml_document_get_root_node(document),
                      *flip_idx = yaml_member(document, root, "flip_idx"),
                      *listed = yaml_member(document, root, "kpt_names");
    read_shape(names, document, yaml_member(document, root, "kpt_shape"));
    if (!yaml_is_empty(flip_idx))
        return read_flip_idx(names, document, flip_idx, path, report);
    if (listed && listed->type == YAML_MAPPING_NODE && names->keypoint_count)
        pair_by_names(names, document, listed, report);
    return !failed(report);
}
