#include "base/xml.h"

#include <ctype.h>
#include <expat.h>
#include <limits.h>
#include <string.h>

static void stop_for(XmlReader *reader, XmlFault fault) {
    if (reader->fault)
        return;
    reader->fault = fault;
    XML_StopParser(reader->parser, XML_FALSE);
}

void xml_stop(XmlReader *reader) {
    stop_for(reader, XML_FAULT_STOPPED);
}

// expat may still call a handler after it has been told to stop.
static bool goes_on(XmlReader *reader) {
    if (failed(reader->report))
        xml_stop(reader);
    return !reader->fault;
}

static void on_start(void *context, const XML_Char *name, const XML_Char **attributes) {
    XmlReader *reader = context;
    if (++reader->depth > MAX_XML_DEPTH)
        stop_for(reader, XML_FAULT_DEPTH);
    if (goes_on(reader))
        reader->start(reader->context, name, attributes);
}

static void on_end(void *context, const XML_Char *name) {
    XmlReader *reader = context;
    if (goes_on(reader))
        reader->end(reader->context, name);
    reader->depth--;
}

static void on_text(void *context, const XML_Char *text, int length) {
    XmlReader *reader = context;
    if (goes_on(reader))
        reader->text(reader->context, text, (size_t)length);
}

static void on_instruction(void *context, const XML_Char *target, const XML_Char *data) {
    XmlReader *reader = context;
    if (goes_on(reader) && reader->instruction)
        reader->instruction(reader->context, target, data);
}

static void on_doctype(void *context, const XML_Char *name, const XML_Char *system_id,
                       const XML_Char *public_id, int has_declarations) {
    (void)name, (void)system_id, (void)public_id;
    XmlReader *reader = context;
    if (has_declarations || !reader->allows_empty_doctype)
        stop_for(reader, XML_FAULT_DOCTYPE);
}

// Python writes the name as its caller spelt it: utf8, utf_8, utf-8-sig, latin-1, euc_kr.
static int on_unknown_encoding(void *context, const XML_Char *name, XML_Encoding *table) {
    (void)table;
    XmlReader *reader = context;
    bool drops_dashes = !strncasecmp(name, "utf", 3) || !strncasecmp(name, "latin", 5);
    size_t length = 0;
    for (; *name && length + 1 < sizeof reader->encoding && strcasecmp(name + 1, "sig") != 0;
         name++)
        if (isalnum((unsigned char)*name) || !drops_dashes)
            reader->encoding[length++] = (char)(*name == '_' ? '-' : *name);
    reader->encoding[length] = '\0';
    reader->fault = XML_FAULT_ENCODING;
    return XML_STATUS_ERROR;
}

static bool create_parser(XmlReader *reader, const char *encoding) {
    XML_Parser parser = reader->parser = XML_ParserCreate(encoding);
    if (!parser) {
        reader->fault = XML_FAULT_STOPPED;
        return fail_out_of_memory(reader->report);
    }
    XML_SetUserData(parser, reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetProcessingInstructionHandler(parser, on_instruction);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    XML_SetUnknownEncodingHandler(parser, on_unknown_encoding, reader);
    return true;
}

bool xml_parse_piece(XmlReader *reader, Bytes piece, bool is_last) {
    if (reader->fault || (!reader->parser && !create_parser(reader, NULL)))
        return false;
    bool is_parsed = XML_Parse(reader->parser, (const char *)piece.data,
                               (int)min_size(piece.size, INT_MAX), is_last) == XML_STATUS_OK;
    if (XML_GetErrorCode(reader->parser) == XML_ERROR_NO_MEMORY)
        fail_out_of_memory(reader->report);
    if (!reader->fault && (failed(reader->report) || !is_parsed))
        reader->fault = failed(reader->report) ? XML_FAULT_STOPPED : XML_FAULT_SYNTAX;
    return !reader->fault;
}

bool xml_parse(XmlReader *reader, Bytes document) {
    return xml_parse_piece(reader, document, true);
}

void xml_restart_in_utf8(XmlReader *reader) {
    xml_close(reader);
    reader->depth = 0;
    reader->fault = XML_FAULT_NONE;
    create_parser(reader, "UTF-8");
}

void xml_close(XmlReader *reader) {
    XML_ParserFree(reader->parser);
    reader->parser = NULL;
}

size_t xml_line(const XmlReader *reader) {
    return reader->parser ? XML_GetCurrentLineNumber(reader->parser) : 0;
}

const char *xml_fault_text(const XmlReader *reader) {
    // expat has no text for a parser that was stopped at the very end of a piece.
    const char *own =
        reader->parser ? XML_ErrorString(XML_GetErrorCode(reader->parser)) : "out of memory";
    return reader->fault == XML_FAULT_DOCTYPE ? "it has a DOCTYPE"
           : reader->fault == XML_FAULT_DEPTH ? "its elements are nested too deeply"
           : own                              ? own
                                              : "it was not read to its end";
}

const char *xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return NULL;
}

const char *xml_local_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}
