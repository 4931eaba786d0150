#include "rects/formats/xml_file.h"

bool xml_file_number(XmlFile *file, Span text, double *value) {
    if (!text.length)
        return false;
    if (!parse_number(text, value))
        return FAIL_IN_XML(file, "'%.*s' is not a number; correct it", QUOTED(text));
    // Finding the line is slow, and only a number with a mark can need it.
    if (span_has(text, ',') || span_has(text, '.'))
        note_decimal_mark(&file->marks, text, xml_line(&file->xml));
    return true;
}

Span attribute_text(const char **attributes, const char *name) {
    const char *value = xml_attribute(attributes, name);
    return trimmed(span_of(value ? value : ""));
}

static Span local_name(const char *name) {
    return span_of(xml_local_name(name));
}

// Letter case tells ImageScope's root from CVAT's <annotations>.
static void choose_format(XmlFile *file, Span root) {
    file->format = index_among(root, "annotation") == 0         ? &voc_format
                   : index_among(root, "ASAP_Annotations") == 0 ? &asap_format
                   : span_is(root, "Annotations")               ? &aperio_format
                                                                : NULL;
    if (file->format)
        file->state = array_of_zeros(1, file->format->state_bytes, file->reader->report);
    else
        FAIL_IN_XML(file,
                    "this XML starts with <%.*s>, not Pascal VOC's <annotation>, ASAP's "
                    "<ASAP_Annotations> or ImageScope's <Annotations>; export it as one of those",
                    QUOTED(root));
}

static void on_start(void *context, const char *name, const char **attributes) {
    XmlFile *file = context;
    if (!file->format)
        choose_format(file, local_name(name));
    if (file->state)
        file->format->start(file, local_name(name), attributes);
}

static void on_end(void *context, const char *name) {
    XmlFile *file = context;
    if (file->state)
        file->format->end(file, local_name(name));
}

static void on_text(void *context, const char *text, size_t length) {
    XmlFile *file = context;
    if (file->state && file->format->text)
        file->format->text(file, (Span){text, length});
}

static bool fail_for_fault(const XmlFile *file) {
    if (strcmp(xml_fault_text(&file->xml), "out of memory") == 0)
        return fail_out_of_memory(file->reader->report);
    if (file->xml.fault == XML_FAULT_DOCTYPE)
        return FAIL_IN_XML(file, "XML entity declarations are not read; remove the DOCTYPE");
    if (file->xml.fault == XML_FAULT_DEPTH)
        return FAIL_IN_XML(file, "it is nested more than %d deep, so it is not a box file",
                           MAX_XML_DEPTH);
    return FAIL_IN_XML(file, "this is not valid XML (%s); repair the file or export it again",
                       xml_fault_text(&file->xml));
}

static bool parse(XmlFile *file) {
    Reader *reader = file->reader;
    for (;;) {
        Span piece = reader->file.text;
        xml_parse_piece(&file->xml, (Bytes){(const uint8_t *)piece.start, piece.length},
                        !piece.length);
        if (file->xml.fault == XML_FAULT_ENCODING) {
            if (!text_file_convert_rest(&reader->file, file->xml.encoding, reader->report))
                return false;
            xml_restart_in_utf8(&file->xml);
            continue;
        }
        if (file->xml.fault)
            return fail_for_fault(file);
        if (!piece.length || !text_file_advance(&reader->file, reader->report))
            return !failed(reader->report);
    }
}

bool read_xml(Reader *reader) {
    XmlFile file = {.reader = reader,
                    .xml = {.start = on_start,
                            .end = on_end,
                            .text = on_text,
                            .context = &file,
                            .allows_empty_doctype = true,
                            .report = reader->report}};
    bool ok = parse(&file) && check_decimal_marks(&file.marks, reader->file.name, reader->report) &&
              file.state && file.format->finish(&file);
    xml_close(&file.xml);
    if (file.state)
        file.format->release(file.state);
    free(file.state);
    return ok;
}
