#include "codec/iptc.h"

#include "codec/flaws.h"
#include "codec/previews.h"

enum {
    DATA_SET_MARK = 0x1c,
    // A data set starts with the mark, its record's number, its own number, and two bytes of
    // length.
    DATA_SET_LEAD = 5,
    // If this bit is set, the other bits say how many bytes of length follow.
    LONG_LENGTH = 0x8000,
    RECORD_ENVELOPE = 1,
    RECORD_APPLICATION = 2,
    RASTERIZED_CAPTION = 125,
    FIRST_PREVIEW_SET = 200,
    LAST_PREVIEW_SET = 202,
    RESOURCE_IPTC = 0x404,
    RESOURCE_IPTC_DIGEST = 0x425,
    RESOURCE_NAME_OFFSET = 6,
};

static void warn_of_resources(Report *report) {
    warn_of_loss(report, "its Photoshop resources or binary IPTC data, which may hold previews");
}

static bool describes_the_picture(size_t record, size_t number) {
    return record == RECORD_ENVELOPE ||
           (record == RECORD_APPLICATION && number != RASTERIZED_CAPTION &&
            (number < FIRST_PREVIEW_SET || number > LAST_PREVIEW_SET));
}

void iptc_carry_over(Bytes data_sets, ByteArray *kept, Report *report) {
    Bytes rest = data_sets;
    while (rest.size >= DATA_SET_LEAD && rest.data[0] == DATA_SET_MARK) {
        size_t lead = DATA_SET_LEAD, size = big_endian_at(rest, 3, 2);
        if (size >= LONG_LENGTH) {
            lead += size - LONG_LENGTH;
            size = big_endian_at(rest, DATA_SET_LEAD, min_size(size - LONG_LENGTH, 4));
        }
        if (lead + size > rest.size)
            break;
        if (describes_the_picture(rest.data[1], rest.data[2]) &&
            is_free_of_pixels((Bytes){rest.data + lead, size}))
            append_bytes(kept, (Bytes){rest.data, lead + size}, report);
        else
            warn_of_resources(report);
        rest = bytes_from(rest, lead + size);
    }
    if (rest.size && rest.data[0])
        warn_of_resources(report);
}

static void append_iptc_resource(Bytes data_sets, ByteArray *kept, Report *report) {
    ByteArray safe = {0};
    iptc_carry_over(data_sets, &safe, report);
    if (safe.count) {
        append_text(kept, "8BIM", report);
        append_big_endian(kept, RESOURCE_IPTC, 2, report);
        append_zeros(kept, 2, report);
        append_big_endian(kept, safe.count, 4, report);
        append_bytes(kept, bytes_in(&safe), report);
        append_zeros(kept, safe.count % 2, report);
    }
    free(safe.items);
}

// A resource consists of a signature, its number, a name and data. The name and the data each start
// with their length, and are padded to an even size.
void photoshop_carry_over(Bytes resources, ByteArray *kept, Report *report) {
    Bytes rest = resources;
    while (HAS_AT(rest, 0, "8BIM")) {
        size_t number = big_endian_at(rest, 4, 2);
        size_t lead = RESOURCE_NAME_OFFSET +
                      round_up(1 + big_endian_at(rest, RESOURCE_NAME_OFFSET, 1), 2) + 4;
        size_t size = big_endian_at(rest, lead - 4, 4);
        if (lead + size > rest.size)
            break;
        if (number == RESOURCE_IPTC)
            append_iptc_resource((Bytes){rest.data + lead, size}, kept, report);
        else if (number != RESOURCE_IPTC_DIGEST)
            warn_of_resources(report);
        rest = bytes_from(rest, lead + round_up(size, 2));
    }
    if (rest.size && rest.data[0])
        warn_of_resources(report);
}
