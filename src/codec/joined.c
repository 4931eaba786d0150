#include "codec/joined.h"

#include "codec/heif/boxes.h"
#include "codec/recognise.h"

static Bytes without_padding(Bytes rest) {
    while (rest.size && (is_space(rest.data[0]) || rest.data[0] == 0 || rest.data[0] == 0xff) &&
           !HAS_AT(rest, 4, "ftyp") && !HAS_AT(rest, 0, "\xff\xd8") &&
           !HAS_AT(rest, 0, "\xff\x4f") && !HAS_AT(rest, 4, "jP  "))
        rest = bytes_from(rest, 1);
    return rest;
}

JoinedFiles count_joined_files(Bytes rest) {
    JoinedFiles files = {0};
    while (rest.data && (rest = without_padding(rest)).size) {
        const Codec *codec = codec_by_signature(rest);
        Bytes after = codec ? codec->after_end ? codec->after_end(rest) : (Bytes){0}
                      : HAS_AT(rest, 4, "ftyp") ? after_boxes(rest)
                                                : rest;
        // A weak signature counts only if the rest of the header agrees with it.
        if (after.data == rest.data || (!after.data && codec->has_weak_signature)) {
            files.has_remainder = true;
            break;
        }
        files.count += codec != NULL;
        files.may_be_more = !after.data;
        rest = after;
    }
    return files;
}

bool fail_joined(Report *report, size_t count, bool may_be_more) {
    return fail(report,
                "this is not one image, but %s%zu files joined end to end; name them one by one, "
                "or send them as a tar, as in `tar c *.jpg | ncvtool ...`",
                may_be_more ? "at least " : "", count);
}

bool check_not_joined(Bytes rest, Report *report) {
    JoinedFiles others = rest.size ? count_joined_files(rest) : (JoinedFiles){0};
    return !others.count ||
           fail_joined(report, others.count + 1, others.may_be_more || others.has_remainder);
}
