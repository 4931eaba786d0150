#include "rects/formats/write_data_set.h"

#include "rects/formats/yaml_file.h"

// These keys tell where the original set lies.
static const char dropped_keys[] = "path train val valid validation minival test download";
static const char keypoint_keys[] = "kpt_shape kpt_names flip_idx";

// A document that is being built from another.
typedef struct {
    yaml_document_t *from, to;
    // For each node of `from`, this is its copy's number, or 0. So an alias stays one, and no file
    // can swell.
    int *copies;
} Copying;

// These two return the new node's number, or 0 if memory is short.
static int add_text(Copying *copying, const char *text) {
    return yaml_document_add_scalar(&copying->to, NULL, (const yaml_char_t *)text, -1,
                                    YAML_PLAIN_SCALAR_STYLE);
}

static int add_copy(Copying *copying, int number) {
    const yaml_node_t *node = yaml_document_get_node(copying->from, number);
    yaml_document_t *to = &copying->to;
    int *copy = &copying->copies[number - 1];
    if (*copy)
        return *copy;
    if (node->type == YAML_SCALAR_NODE)
        return *copy =
                   yaml_document_add_scalar(to, NULL, node->data.scalar.value,
                                            (int)node->data.scalar.length, node->data.scalar.style);
    if (node->type == YAML_SEQUENCE_NODE) {
        *copy = yaml_document_add_sequence(to, NULL, node->data.sequence.style);
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             *copy && item < node->data.sequence.items.top; item++) {
            int added = add_copy(copying, *item);
            if (!added || !yaml_document_append_sequence_item(to, *copy, added))
                return 0;
        }
        return *copy;
    }
    *copy = yaml_document_add_mapping(to, NULL, node->data.mapping.style);
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         *copy && pair < node->data.mapping.pairs.top; pair++) {
        int key = add_copy(copying, pair->key), value = key ? add_copy(copying, pair->value) : 0;
        if (!value || !yaml_document_append_mapping_pair(to, *copy, key, value))
            return 0;
    }
    return *copy;
}

// The root is the document's first node.
static bool add_member(Copying *copying, int key, int value) {
    return key && value && yaml_document_append_mapping_pair(&copying->to, 1, key, value);
}

static bool add_members(Copying *copying, const DataSet *original, bool omits_keypoints) {
    yaml_document_t *from = copying->from;
    const yaml_node_t *root = yaml_document_get_root_node(from);
    bool is_whole = yaml_document_add_mapping(&copying->to, NULL, YAML_BLOCK_MAPPING_STYLE);
    for (size_t split = 0; split < SPLIT_COUNT && is_whole; split++) {
        char folder[16];
        snprintf(folder, sizeof folder, "images/%s", split_names[split]);
        is_whole =
            !original->has_split[split] ||
            add_member(copying, add_text(copying, split_names[split]), add_text(copying, folder));
    }
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top && is_whole; pair++) {
        Span key = yaml_text(yaml_document_get_node(from, pair->key));
        is_whole =
            index_among(key, dropped_keys) >= 0 ||
            (omits_keypoints && index_among(key, keypoint_keys) >= 0) ||
            add_member(copying, add_copy(copying, pair->key), add_copy(copying, pair->value));
    }
    return is_whole;
}

// Dumping a document deletes it.
static bool dump(yaml_document_t *document, FILE *out) {
    yaml_emitter_t emitter;
    if (!yaml_emitter_initialize(&emitter)) {
        yaml_document_delete(document);
        return false;
    }
    yaml_emitter_set_output_file(&emitter, out);
    yaml_emitter_set_unicode(&emitter, 1);
    bool is_dumped = yaml_emitter_dump(&emitter, document) && yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return is_dumped;
}

bool write_data_set(const DataSet *original, bool omits_keypoints, FILE *out, Report *report) {
    Copying copying = {.from = (yaml_document_t *)&original->document};
    copying.copies = array_of_zeros((size_t)(copying.from->nodes.top - copying.from->nodes.start),
                                    sizeof(int), report);
    bool is_whole = copying.copies && yaml_document_initialize(&copying.to, NULL, NULL, NULL, 1, 1);
    if (is_whole && !add_members(&copying, original, omits_keypoints)) {
        yaml_document_delete(&copying.to);
        is_whole = false;
    }
    fputs(DATA_SET_SIGNATURE "\n", out);
    is_whole = is_whole && dump(&copying.to, out);
    free(copying.copies);
    return is_whole || fail_out_of_memory(report);
}
