#include "rects/formats/yaml_file.h"

#include <sys/stat.h>

#include "rects/names.h"

// libyaml's time grows with the square of the depth, and with the square of the number of anchors.
enum {
    MAX_DEPTH = 64,
    MAX_ANCHORS = 1000,
    MAX_YAML_BYTES = 16 << 20,
    MAX_MERGED_PAIRS = 1000000,
};

typedef struct {
    yaml_document_t *document;
    const char *path;
    size_t merged_pairs;
    Report *report;
} Merger;

static bool open_parser(yaml_parser_t *parser, const TextFile *file, Report *report) {
    if (!yaml_parser_initialize(parser))
        return fail_out_of_memory(report);
    yaml_parser_set_input_string(parser, (const uint8_t *)file->text.start, file->text.length);
    return true;
}

// For a character that YAML does not allow, libyaml gives an offset and no line.
static size_t line_of_problem(const yaml_parser_t *parser, const TextFile *file) {
    if (parser->error != YAML_READER_ERROR)
        return parser->problem_mark.line + 1;
    Span rest = {file->text.start, min_size(parser->problem_offset + 1, file->text.length)}, line;
    size_t number = 0;
    while (take_line(&rest, &line))
        number++;
    return number;
}

static bool fail_to_parse(const yaml_parser_t *parser, const TextFile *file, Report *report) {
    if (!parser->problem)
        return fail_out_of_memory(report);
    return fail_at(
        report, file->name, line_of_problem(parser, file),
        "this is not valid YAML or JSON (%s); repair the file, or write one name a line in a .txt file",
        parser->problem);
}

static bool check_limits(const TextFile *file, Report *report) {
    yaml_parser_t parser;
    if (!open_parser(&parser, file, report))
        return false;
    size_t depth = 0, anchors = 0;
    for (yaml_token_type_t type = YAML_NO_TOKEN;
         type != YAML_STREAM_END_TOKEN && !failed(report);) {
        yaml_token_t token;
        if (!yaml_parser_scan(&parser, &token)) {
            fail_to_parse(&parser, file, report);
            break;
        }
        type = token.type;
        depth += type == YAML_BLOCK_SEQUENCE_START_TOKEN ||
                 type == YAML_BLOCK_MAPPING_START_TOKEN || type == YAML_FLOW_SEQUENCE_START_TOKEN ||
                 type == YAML_FLOW_MAPPING_START_TOKEN;
        depth -= depth && (type == YAML_BLOCK_END_TOKEN || type == YAML_FLOW_SEQUENCE_END_TOKEN ||
                           type == YAML_FLOW_MAPPING_END_TOKEN);
        anchors += type == YAML_ANCHOR_TOKEN || type == YAML_ALIAS_TOKEN;
        if (depth > MAX_DEPTH || anchors > MAX_ANCHORS)
            fail_at(
                report, file->name, token.start_mark.line + 1,
                "it is nested more than %d deep, or has more than %d anchors and aliases; write one name a line in a .txt file",
                MAX_DEPTH, MAX_ANCHORS);
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&parser);
    return !failed(report);
}

static bool is_merge_key(const yaml_node_t *key) {
    return span_is(yaml_text(key), "<<") && key->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

// Adds those pairs of `source` whose keys are not among `keys` yet. Of a repeated key, the last
// counts.
static void add_missing_pairs(Merger *merger, int target, const yaml_node_t *source, Names *keys) {
    size_t count = (size_t)(source->data.mapping.pairs.top - source->data.mapping.pairs.start);
    if ((merger->merged_pairs += count) > MAX_MERGED_PAIRS)
        fail_at(merger->report, merger->path, source->start_mark.line + 1,
                "merge keys (<<) bring more than %d pairs; use fewer", MAX_MERGED_PAIRS);
    while (count-- > 0 && !failed(merger->report)) {
        yaml_node_pair_t pair = source->data.mapping.pairs.start[count];
        size_t known = names_count(keys);
        Span key = yaml_text(yaml_document_get_node(merger->document, pair.key));
        if (names_add(keys, key, merger->report) == known &&
            !yaml_document_append_mapping_pair(merger->document, target, pair.key, pair.value))
            fail_out_of_memory(merger->report);
    }
}

// A mapping's own keys win, then those of a later merge key, and within a list those of an earlier
// mapping. The merge keys are taken out first, so a mapping that leads back to itself is harmless.
static void resolve_merge_keys(Merger *merger, yaml_node_t *node, size_t depth) {
    yaml_document_t *document = merger->document;
    Report *report = merger->report;
    ARRAY_OF(int) merged = {0};
    yaml_node_pair_t *first = node->data.mapping.pairs.start, *end = first;
    for (const yaml_node_pair_t *pair = first; pair < node->data.mapping.pairs.top; pair++) {
        if (is_merge_key(yaml_document_get_node(document, pair->key)))
            (void)ARRAY_APPEND(merged, pair->value, report);
        else
            *end++ = *pair;
    }
    node->data.mapping.pairs.top = end;
    Names keys = {0};
    for (const yaml_node_pair_t *pair = first; merged.count && pair < end; pair++)
        names_add(&keys, yaml_text(yaml_document_get_node(document, pair->key)), report);
    while (merged.count && !failed(report)) {
        yaml_node_t *value = yaml_document_get_node(document, merged.items[--merged.count]);
        bool is_list = value->type == YAML_SEQUENCE_NODE;
        for (size_t i = 0; i < (is_list ? yaml_length(value) : 1) && !failed(report); i++) {
            yaml_node_t *source = is_list ? yaml_item(document, value, i) : value;
            if (source->type != YAML_MAPPING_NODE || depth == MAX_DEPTH) {
                fail_at(report, merger->path, value->start_mark.line + 1,
                        "a merge key (<<) takes a mapping or a list of mappings, which may have "
                        "merge keys up to %d levels deep; correct it",
                        MAX_DEPTH);
                break;
            }
            resolve_merge_keys(merger, source, depth + 1);
            add_missing_pairs(merger, (int)(node - document->nodes.start) + 1, source, &keys);
        }
    }
    names_release(&keys);
    free(merged.items);
}

bool yaml_file_check_size(const TextFile *file, Report *report) {
    struct stat status;
    size_t stated = fstat(fileno(file->stream), &status) == 0 ? (size_t)status.st_size : 0;
    return max_size(stated, file->text.length) <= MAX_YAML_BYTES ||
           fail_at(report, file->name, 0,
                   "this file is larger than the %d MiB that are read as YAML or JSON; "
                   "for COCO annotations, use --coco-images",
                   MAX_YAML_BYTES >> 20);
}

bool yaml_file_load(const TextFile *file, yaml_document_t *document, Report *report) {
    yaml_parser_t parser;
    if (!yaml_file_check_size(file, report) || !check_limits(file, report) ||
        !open_parser(&parser, file, report))
        return false;
    bool loaded = yaml_parser_load(&parser, document) || fail_to_parse(&parser, file, report);
    yaml_parser_delete(&parser);
    if (!loaded)
        return false;
    Merger merger = {.document = document, .path = file->name, .report = report};
    for (yaml_node_t *node = document->nodes.start; node < document->nodes.top && !failed(report);
         node++)
        if (node->type == YAML_MAPPING_NODE)
            resolve_merge_keys(&merger, node, 0);
    if (failed(report))
        yaml_document_delete(document);
    return !failed(report);
}

Span yaml_text(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE
               ? trimmed(span_of((const char *)node->data.scalar.value))
               : span_of("");
}

bool yaml_is_empty(const yaml_node_t *node) {
    if (!node || node->type != YAML_SCALAR_NODE)
        return !node || (node->type == YAML_SEQUENCE_NODE && !yaml_length(node));
    return !yaml_text(node).length || index_among(yaml_text(node), "~ null") >= 0;
}

size_t yaml_length(const yaml_node_t *node) {
    return node && node->type == YAML_SEQUENCE_NODE
               ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start)
               : 0;
}

yaml_node_t *yaml_item(yaml_document_t *document, const yaml_node_t *node, size_t index) {
    return index < yaml_length(node)
               ? yaml_document_get_node(document, node->data.sequence.items.start[index])
               : NULL;
}

yaml_node_t *yaml_member(yaml_document_t *document, const yaml_node_t *node, const char *keys) {
    if (!node || node->type != YAML_MAPPING_NODE)
        return NULL;
    yaml_node_t *value = NULL;
    int chosen = -1;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        Span key = yaml_text(yaml_document_get_node(document, pair->key));
        int index = key.length ? index_among(key, keys) : -1;
        // libyaml keeps every pair of a repeated key. Training programs see the last.
        if (index >= 0 && (!value || index == chosen)) {
            value = yaml_document_get_node(document, pair->value);
            chosen = index;
        }
    }
    return value;
}
