// Pascal VOC's XML: one image, with coordinates from 1 and inclusive ends.
#include "rects/formats/xml_file.h"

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
    Tag open[MAX_XML_DEPTH + 1];
    size_t depth;
    ARRAY_OF(char) text;
    Object object;
    double width, height;
} Voc;

static void on_start(XmlFile *file, Span name, const char **attributes) {
    (void)attributes;
    Voc *voc = file->state;
    if (voc->depth == 0)
        voc->open[0] = TAG_DOCUMENT;
    Tag tag = 0;
    while (tag < TAG_OTHER &&
           !(tags[tag].parent == voc->open[voc->depth] && index_among(name, tags[tag].names) >= 0))
        tag++;
    if (tag == TAG_OTHER && index_among(name, tags[TAG_OBJECT].names) >= 0)
        FAIL_IN_XML(file,
                    "an <object> lies inside another element; put it directly under <annotation>");
    if (tag == TAG_OTHER && voc->open[voc->depth] == TAG_OBJECT &&
        file->reader->options->notes_unread_fields)
        names_add(&file->reader->list->unread_fields, name, file->reader->report);
    if (tag == TAG_BNDBOX && voc->object.boxes++)
        FAIL_IN_XML(file, "an <object> has a second <bndbox>; give each its own <object>");
    voc->open[++voc->depth] = tag;
    voc->text.count = 0;
    if (tag == TAG_OBJECT)
        voc->object = (Object){.class_number = NO_NAME};
    if (tag == TAG_OBJECT || tag == TAG_BNDBOX)
        voc->object.line = xml_line(&file->xml);
}

static void on_text(XmlFile *file, Span text) {
    Voc *voc = file->state;
    if (voc->open[voc->depth] == TAG_OTHER ||
        !ARRAY_RESERVE(voc->text, text.length + 1, file->reader->report))
        return;
    memcpy(voc->text.items + voc->text.count, text.start, text.length);
    voc->text.count += text.length;
}

static void add_object(XmlFile *file, const Object *object) {
    const double *edges = object->edges;
    Box box = box_from_edges(edges[0] - 1, edges[1] - 1, edges[2], edges[3]);
    for (size_t i = 0; i < 4; i++)
        if (!object->has_edge[i])
            box.fault = BOX_INCOMPLETE;
    if (object->has_score)
        box_set_score(&box, object->score);
    box.is_difficult = object->is_difficult;
    box.class_number = object->class_number;
    box_list_add(file->reader->list, box, 0, object->line, file->reader->report);
}

static void on_end(XmlFile *file, Span name) {
    (void)name;
    Voc *voc = file->state;
    BoxList *list = file->reader->list;
    Object *object = &voc->object;
    Span text = voc->text.count ? trimmed((Span){voc->text.items, voc->text.count}) : span_of("");
    Tag tag = voc->open[voc->depth--];
    if (tag <= TAG_YMAX)
        object->has_edge[tag] = xml_file_number(file, text, &object->edges[tag]);
    else if (tag == TAG_WIDTH || tag == TAG_HEIGHT)
        parse_number(text, tag == TAG_WIDTH ? &voc->width : &voc->height);
    else if (tag == TAG_SCORE)
        object->has_score = xml_file_number(file, text, &object->score);
    else if (tag == TAG_DIFFICULT)
        object->is_difficult = is_set_flag(text);
    else if (tag == TAG_NAME)
        object->class_number = box_list_class(list, text, file->reader->report);
    else if (tag == TAG_FILENAME && !list->entries.count)
        box_list_entry(list, text, file->reader->report);
    else if (tag == TAG_OBJECT)
        add_object(file, object);
}

static bool finish(XmlFile *file) {
    const Voc *voc = file->state;
    BoxList *list = file->reader->list;
    if (!list->entries.count && box_list_entry(list, span_of(""), file->reader->report) != 0)
        return false;
    list->entries.items[0].width = voc->width;
    list->entries.items[0].height = voc->height;
    return true;
}

static void release(void *state) {
    free(((Voc *)state)->text.items);
}

const XmlFormat voc_format = {.state_bytes = sizeof(Voc),
                              .start = on_start,
                              .end = on_end,
                              .text = on_text,
                              .finish = finish,
                              .release = release};
