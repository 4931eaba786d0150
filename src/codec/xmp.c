// The packet is written out again as it is parsed, and a property is taken back if any part of it
// turns out to be unsafe. Prefixes are looked up here, since many writers forget to declare one,
// which expat's own handling of namespaces would refuse.
#include "codec/xmp.h"

#include "base/xml.h"
#include "codec/flaws.h"
#include "codec/previews.h"

enum {
    MAX_PREFIXES = 128,
    MAX_PREFIX_BYTES = 64,
    MAX_UNKNOWN_VALUE_BYTES = 256,
};

typedef enum {
    NAMESPACE_UNKNOWN,  // only short values are kept
    NAMESPACE_WORDS,    // it is known to hold text, of any length
    NAMESPACE_PICTURES, // it holds previews, maps or videos, or says where in the file they are
} Namespace;

// A namespace is recognised by the start of its address. The first match counts.
static const struct {
    const char *address;
    Namespace kind;
} namespaces[] = {
    {"http://ns.adobe.com/xap/1.0/g/img/", NAMESPACE_PICTURES},
    {"http://ns.adobe.com/hdr-gain-map/", NAMESPACE_PICTURES},
    {"http://ns.google.com/photos/1.0/panorama/", NAMESPACE_UNKNOWN},
    {"http://ns.google.com/photos/", NAMESPACE_PICTURES},
    {"http://ns.apple.com/HDRGainMap/", NAMESPACE_PICTURES},
    {"http://ns.apple.com/pixeldatainfo/", NAMESPACE_PICTURES},
    {"http://ns.apple.com/depthData/", NAMESPACE_PICTURES},
    {"http://ns.apple.com/portraitEffectsMatte/", NAMESPACE_PICTURES},
    {"http://ns.apple.com/semanticSegmentationMatte/", NAMESPACE_PICTURES},
    {"http://purl.org/dc/", NAMESPACE_WORDS},
    {"http://ns.adobe.com/xap/1.0/", NAMESPACE_WORDS},
    {"http://ns.adobe.com/photoshop/", NAMESPACE_WORDS},
    {"http://ns.adobe.com/lightroom/", NAMESPACE_WORDS},
    {"http://ns.adobe.com/exif/", NAMESPACE_WORDS},
    {"http://ns.adobe.com/tiff/", NAMESPACE_WORDS},
    {"http://ns.adobe.com/pdf/", NAMESPACE_WORDS},
    {"http://cipa.jp/exif/", NAMESPACE_WORDS},
    {"http://iptc.org/std/", NAMESPACE_WORDS},
    {"http://ns.useplus.org/", NAMESPACE_WORDS},
    {"http://creativecommons.org/", NAMESPACE_WORDS},
    {"http://www.metadataworkinggroup.com/", NAMESPACE_WORDS},
    {"http://ns.acdsee.com/", NAMESPACE_WORDS},
    {"http://www.digikam.org/", NAMESPACE_WORDS},
    {"http://ns.microsoft.com/photo/", NAMESPACE_WORDS},
};

typedef struct {
    char name[MAX_PREFIX_BYTES];
    Namespace kind;
} Prefix;

typedef struct {
    XmlReader xml;
    ByteArray *kept;
    ByteArray text; // the text since the last tag
    Report *report;
    bool was_turned;
    Prefix prefixes[MAX_PREFIXES]; // the prefixes in scope whose namespaces are known
    size_t prefix_count, prefixes_outside[MAX_XML_DEPTH];
    size_t depth;
    bool is_tag_open; // the last start tag still lacks its '>'
    bool is_complete, has_losses;
    // This describes the outermost open property. Its depth is 0 if none is open.
    struct {
        size_t depth, start;
        Namespace kind;
        bool is_unsafe, is_orientation;
    } property;
} Xmp;

static Bytes bytes_of_text(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static Namespace namespace_at(const char *address) {
    for (size_t i = 0; i < COUNT_OF(namespaces); i++)
        if (strncmp(address, namespaces[i].address, strlen(namespaces[i].address)) == 0)
            return namespaces[i].kind;
    return NAMESPACE_UNKNOWN;
}

static Namespace namespace_of(const Xmp *xmp, const char *name) {
    size_t length = strchr(name, ':') ? strcspn(name, ":") : 0;
    for (size_t i = xmp->prefix_count; i--;)
        if (strncmp(xmp->prefixes[i].name, name, length) == 0 && !xmp->prefixes[i].name[length])
            return xmp->prefixes[i].kind;
    return NAMESPACE_UNKNOWN;
}

// Returns the prefix that an xmlns attribute declares, which may be empty, or NULL for any other
// attribute.
static const char *declared_prefix(const char *name) {
    if (strcmp(name, "xmlns") == 0)
        return "";
    return strncmp(name, "xmlns:", strlen("xmlns:")) == 0 ? xml_local_name(name) : NULL;
}

static bool declare_prefixes(Xmp *xmp, const char **attributes) {
    for (; *attributes; attributes += 2) {
        const char *name = declared_prefix(attributes[0]);
        Prefix prefix = {.kind = name ? namespace_at(attributes[1]) : NAMESPACE_UNKNOWN};
        if (prefix.kind == NAMESPACE_UNKNOWN)
            continue;
        if (xmp->prefix_count == MAX_PREFIXES || strlen(name) >= MAX_PREFIX_BYTES)
            return false;
        memcpy(prefix.name, name, strlen(name) + 1);
        xmp->prefixes[xmp->prefix_count++] = prefix;
    }
    return true;
}

static bool is_safe(Bytes value, Namespace kind) {
    while (value.size && is_space(value.data[0]))
        value = bytes_from(value, 1);
    return kind != NAMESPACE_PICTURES && is_free_of_pixels(value) &&
           (kind == NAMESPACE_WORDS || value.size <= MAX_UNKNOWN_VALUE_BYTES);
}

static void put(Xmp *xmp, const char *text) {
    append_text(xmp->kept, text, xmp->report);
}

static void put_escaped(Xmp *xmp, Bytes value, bool is_attribute) {
    static const char *const in_text[] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\r'] = "&#xD;"};
    static const char *const in_attributes[COUNT_OF(in_text)] = {
        ['"'] = "&quot;", ['\n'] = "&#xA;", ['\t'] = "&#x9;"};
    for (const uint8_t *at = value.data; at < value.data + value.size; at++) {
        const char *escape = *at < COUNT_OF(in_text) ? in_text[*at] : NULL;
        if (!escape && is_attribute && *at < COUNT_OF(in_text))
            escape = in_attributes[*at];
        append_bytes(xmp->kept, escape ? bytes_of_text(escape) : (Bytes){at, 1}, xmp->report);
    }
}

static bool needs_turning(const Xmp *xmp, const char *name) {
    return xmp->was_turned && strcmp(name, "tiff:Orientation") == 0;
}

static void put_attribute(Xmp *xmp, const char *name, const char *value) {
    bool is_declaration = declared_prefix(name);
    Namespace kind = is_declaration ? namespace_at(value) : namespace_of(xmp, name);
    if (kind == NAMESPACE_UNKNOWN && xmp->property.depth)
        kind = xmp->property.kind;
    if (!is_safe(bytes_of_text(value), kind)) {
        // On an rdf:Description element, each attribute is a property of its own.
        if (!is_declaration)
            *(xmp->property.depth ? &xmp->property.is_unsafe : &xmp->has_losses) = true;
        return;
    }
    put(xmp, " ");
    put(xmp, name);
    put(xmp, "=\"");
    put_escaped(xmp, bytes_of_text(needs_turning(xmp, name) ? "1" : value), true);
    put(xmp, "\"");
}

// Closes the start tag if it is still open, and writes the text that followed it.
static void put_content(Xmp *xmp) {
    Bytes text = bytes_in(&xmp->text);
    if (xmp->is_tag_open)
        put(xmp, ">");
    if (!is_safe(text, xmp->property.depth ? xmp->property.kind : NAMESPACE_UNKNOWN))
        *(xmp->property.depth ? &xmp->property.is_unsafe : &xmp->has_losses) = true;
    else
        put_escaped(xmp, xmp->property.is_orientation ? bytes_of_text("1") : text, false);
    xmp->is_tag_open = false;
    xmp->text.count = 0;
}

static bool is_around_properties(const Xmp *xmp, const char *name) {
    const char *local = xml_local_name(name);
    return strcmp(local, "xmpmeta") == 0 || strcmp(local, "xapmeta") == 0 ||
           strcmp(local, "RDF") == 0 ||
           (strcmp(local, "Description") == 0 && namespace_of(xmp, name) == NAMESPACE_UNKNOWN);
}

static void on_start(void *context, const char *name, const char **attributes) {
    Xmp *xmp = context;
    size_t prefixes_outside = xmp->prefix_count;
    if (!declare_prefixes(xmp, attributes)) {
        xml_stop(&xmp->xml);
        return;
    }
    put_content(xmp);
    xmp->prefixes_outside[xmp->depth++] = prefixes_outside;
    Namespace kind = namespace_of(xmp, name);
    if (!xmp->property.depth && !is_around_properties(xmp, name)) {
        xmp->property.depth = xmp->depth;
        xmp->property.start = xmp->kept->count;
        xmp->property.kind = kind;
        xmp->property.is_orientation = needs_turning(xmp, name);
    }
    xmp->property.is_unsafe |= xmp->property.depth && kind == NAMESPACE_PICTURES;
    put(xmp, "<");
    put(xmp, name);
    for (; *attributes; attributes += 2)
        put_attribute(xmp, attributes[0], attributes[1]);
    xmp->is_tag_open = true;
}

static void on_end(void *context, const char *name) {
    Xmp *xmp = context;
    if (xmp->is_tag_open && !xmp->text.count) {
        put(xmp, "/>");
        xmp->is_tag_open = false;
    } else {
        put_content(xmp);
        put(xmp, "</");
        put(xmp, name);
        put(xmp, ">");
    }
    if (xmp->depth == xmp->property.depth) {
        if (xmp->property.is_unsafe) {
            xmp->kept->count = xmp->property.start;
            xmp->has_losses = true;
        }
        memset(&xmp->property, 0, sizeof xmp->property);
    }
    xmp->prefix_count = xmp->prefixes_outside[--xmp->depth];
    xmp->is_complete = xmp->depth == 0;
}

static void on_text(void *context, const char *text, size_t length) {
    Xmp *xmp = context;
    append_bytes(&xmp->text, (Bytes){(const uint8_t *)text, length}, xmp->report);
}

// A pair of xpacket instructions surrounds the packet, for programs that search a file for it.
static void on_instruction(void *context, const char *target, const char *data) {
    Xmp *xmp = context;
    if (xmp->depth || strcmp(target, "xpacket") != 0 ||
        !is_safe(bytes_of_text(data), NAMESPACE_UNKNOWN))
        return;
    put(xmp, "<?xpacket ");
    put(xmp, data);
    put(xmp, "?>");
}

void xmp_carry_over(Bytes packet, bool was_turned, ByteArray *kept, Report *report) {
    Xmp xmp = {.xml = {.start = on_start,
                       .end = on_end,
                       .text = on_text,
                       .instruction = on_instruction,
                       .context = &xmp,
                       .report = report},
               .kept = kept,
               .report = report,
               .was_turned = was_turned};
    size_t start = kept->count;
    // An error after the outermost element does no harm: cameras pad the packet with zeros.
    if (packet.size <= MAX_XMP_BYTES)
        xml_parse(&xmp.xml, packet);
    if (!xmp.is_complete) {
        kept->count = start;
        warn_of_loss(report, "XMP that is malformed or too large");
    } else if (xmp.has_losses) {
        warn_of_loss(report,
                     "the previews, depth maps, gain maps or other encoded data in its XMP");
    }
    xml_close(&xmp.xml);
    free(xmp.text.items);
}
