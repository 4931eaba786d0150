// Pascal VOC's XML: one image, with coordinates from 1 and inclusive ends.
#include "base/xml.h"
#include "rects/formats/number.h"
#include "rects/formats/reader.h"

typedef enum {
    TAG_XMIN,
    TAG_YMIN,
    TAG_XMAX,
    TAG_YMAX,
    TAG_DOCUMENT,
    TAG_ANNOTATION,
    TAG_FILENAME,
    TAG_SIZE,
    TAG_WIDTH,
    TAG_HEIGHT,
    TAG_OBJECT,
    TAG_NAME,
    TAG_SCORE,
    TAG_DIFFICULT,
    TAG_BNDBOX,
    TAG_OTHER,
} Tag;

// An element counts only under its own parent, which keeps the name and box of a <part> out.
static const struct {
    const char *names;
    Tag parent;
} tags[TAG_OTHER] = {
    [TAG_XMIN] = {"xmin", TAG_BNDBOX},
    [TAG_YMIN] = {"ymin", TAG_BNDBOX},
    [TAG_XMAX] = {"xmax", TAG_BNDBOX},
    [TAG_YMAX] = {"ymax", TAG_BNDBOX},
    [TAG_DOCUMENT] = {"", TAG_DOCUMENT},
    [TAG_ANNOTATION] = {"annotation", TAG_DOCUMENT},
    [TAG_FILENAME] = {"filename", TAG_ANNOTATION},
    [TAG_SIZE] = {"size", TAG_ANNOTATION},
    [TAG_WIDTH] = {"width", TAG_SIZE},
    [TAG_HEIGHT] = {"height", TAG_SIZE},
    [TAG_OBJECT] = {"object", TAG_ANNOTATION},
    [TAG_NAME] = {"name", TAG_OBJECT},
    [TAG_SCORE] = {"score confidence", TAG_OBJECT},
    [TAG_DIFFICULT] = {"difficult", TAG_OBJECT},
    [TAG_BNDBOX] = {"bndbox", TAG_OBJECT},
};

typedef struct {
    size_t line; // the line of its <bndbox>, once that is read
    double edges[4], score;
    bool has_edge[4], has_score, is_difficult;
    size_t boxes;
    uint32_t class_number;
} Object;

typedef struct {
    Reader *reader;
    XmlReader xml;
    Tag open[MAX_XML_DEPTH + 1];
    size_t depth;
    ARRAY_OF(char) text;
    Object object;
    double width, height;
    DecimalMarks marks;
} Voc;

static size_t line_of(const Voc *voc) {
    return xml_line(&voc->xml);
}

static void on_start(void *context, const char *name, const char **attributes) {
    (void)attributes;
    Voc *voc = context;
    const char *colon = strchr(name, ':');
    Span local_name = span_of(colon ? colon + 1 : name);
    Tag tag = 0;
    while (tag < TAG_OTHER && !(tags[tag].parent == voc->open[voc->depth] &&
                                index_among(local_name, tags[tag].names) >= 0))
        tag++;
    if (voc->depth == 0 && tag != TAG_ANNOTATION)
        FAIL_AT_LINE(voc->reader, line_of(voc),
                     "this XML starts with <%.*s>, not Pascal VOC's <annotation>; export it as VOC",
                     QUOTED(local_name));
    if (tag == TAG_OTHER && index_among(local_name, tags[TAG_OBJECT].names) >= 0)
        FAIL_AT_LINE(voc->reader, line_of(voc),
                     "an <object> inside another element; put it directly under <annotation>");
    if (tag == TAG_OTHER && voc->open[voc->depth] == TAG_OBJECT &&
        voc->reader->options->notes_unread_fields)
        names_add(&voc->reader->list->unread_fields, local_name, voc->reader->report);
    if (tag == TAG_BNDBOX && voc->object.boxes++)
        FAIL_AT_LINE(voc->reader, line_of(voc), "a second <bndbox>; give each its own <object>");
    voc->open[++voc->depth] = tag;
    voc->text.count = 0;
    if (tag == TAG_OBJECT)
        voc->object = (Object){.class_number = NO_NAME};
    if (tag == TAG_OBJECT || tag == TAG_BNDBOX)
        voc->object.line = line_of(voc);
}

static void on_text(void *context, const char *text, size_t length) {
    Voc *voc = context;
    if (voc->open[voc->depth] == TAG_OTHER ||
        !ARRAY_RESERVE(voc->text, length + 1, voc->reader->report))
        return;
    memcpy(voc->text.items + voc->text.count, text, length);
    voc->text.count += length;
}

// Returns false for an empty element, and on failure.
static bool take_number(Voc *voc, Span text, double *value) {
    if (!text.length)
        return false;
    if (!parse_number(text, value))
        return FAIL_AT_LINE(voc->reader, line_of(voc), "'%.*s' is not a number; correct it",
                            QUOTED(text));
    note_decimal_mark(&voc->marks, text, line_of(voc));
    return true;
}

static void add_object(Voc *voc) {
    const Object *object = &voc->object;
    const double *edges = object->edges;
    Box box = box_from_edges(edges[0] - 1, edges[1] - 1, edges[2], edges[3]);
    for (size_t i = 0; i < 4; i++)
        if (!object->has_edge[i])
            box.fault = BOX_INCOMPLETE;
    if (object->has_score)
        box_set_score(&box, object->score);
    box.is_difficult = object->is_difficult;
    box.class_number = object->class_number;
    box_list_add(voc->reader->list, box, 0, object->line, voc->reader->report);
}

static void on_end(void *context, const char *name) {
    (void)name;
    Voc *voc = context;
    BoxList *list = voc->reader->list;
    Object *object = &voc->object;
    Span text = voc->text.count ? trimmed((Span){voc->text.items, voc->text.count}) : span_of("");
    Tag tag = voc->open[voc->depth--];
    if (tag <= TAG_YMAX)
        object->has_edge[tag] = take_number(voc, text, &object->edges[tag]);
    else if (tag == TAG_WIDTH || tag == TAG_HEIGHT)
        parse_number(text, tag == TAG_WIDTH ? &voc->width : &voc->height);
    else if (tag == TAG_SCORE)
        object->has_score = take_number(voc, text, &object->score);
    else if (tag == TAG_DIFFICULT)
        object->is_difficult = is_set_flag(text);
    else if (tag == TAG_NAME)
        object->class_number = box_list_class(list, text, voc->reader->report);
    else if (tag == TAG_FILENAME && !list->entries.count)
        box_list_entry(list, text, voc->reader->report);
    else if (tag == TAG_OBJECT)
        add_object(voc);
}

static bool fail_for_fault(const Voc *voc) {
    if (strcmp(xml_fault_text(&voc->xml), "out of memory") == 0)
        return fail_out_of_memory(voc->reader->report);
    if (voc->xml.fault == XML_FAULT_DOCTYPE)
        return FAIL_AT_LINE(voc->reader, line_of(voc),
                            "XML entity declarations are not read; remove the DOCTYPE");
    if (voc->xml.fault == XML_FAULT_DEPTH)
        return FAIL_AT_LINE(voc->reader, line_of(voc),
                            "nested more than %d deep, which no box file is", MAX_XML_DEPTH);
    return FAIL_AT_LINE(voc->reader, line_of(voc),
                        "not valid XML (%s); repair the file or export it again",
                        xml_fault_text(&voc->xml));
}

static bool parse(Voc *voc) {
    Reader *reader = voc->reader;
    for (;;) {
        Span piece = reader->file.text;
        xml_parse_piece(&voc->xml, (Bytes){(const uint8_t *)piece.start, piece.length},
                        !piece.length);
        if (voc->xml.fault == XML_FAULT_ENCODING) {
            if (!text_file_convert_rest(&reader->file, voc->xml.encoding, reader->report))
                return false;
            xml_restart_in_utf8(&voc->xml);
            continue;
        }
        if (voc->xml.fault)
            return fail_for_fault(voc);
        if (!piece.length || !text_file_advance(&reader->file, reader->report))
            return !failed(reader->report);
    }
}

bool read_voc(Reader *reader) {
    Voc voc = {.reader = reader,
               .xml = {.start = on_start,
                       .end = on_end,
                       .text = on_text,
                       .context = &voc,
                       .allows_empty_doctype = true,
                       .report = reader->report},
               .open = {TAG_DOCUMENT}};
    bool ok = parse(&voc) && check_decimal_marks(&voc.marks, reader->file.name, reader->report);
    xml_close(&voc.xml);
    free(voc.text.items);

    BoxList *list = reader->list;
    if (!ok || (!list->entries.count && box_list_entry(list, span_of(""), reader->report) != 0))
        return false;
    list->entries.items[0].width = voc.width;
    list->entries.items[0].height = voc.height;
    return true;
}
