#include "archive/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/libarchive.h"
#include "archive/tar_gaps.h"
#include "archive/zip_names.h"
#include "base/array.h"
#include "base/file.h"
#include "base/paths.h"
#include "codec/cursor.h"

enum {
    ZIP_HEADER_BYTES = 30,
    ZIP_LENGTHS_OFFSET = 26,
    USUAL_ZIP_HEADER_BYTES = 1024,
    MAX_ZIP_HEADER_BYTES = ZIP_HEADER_BYTES + 2 * UINT16_MAX,
};

struct ArchiveReader {
    const Libarchive *library;
    struct archive *handle;
    ArchiveStream stream;
    uint8_t head[ARCHIVE_HEAD_BYTES];
    // The latest member of a tar ends here, unless it is sparse. That of a zip starts here.
    uint64_t end_of_member;
    bool is_after_sparse;
    TarGaps gaps;
    uint64_t sum_of_zip_names;
    bool has_missed_zip_name;
    Report report;
};

static la_ssize_t read_stream(struct archive *handle, void *context, const void **buffer) {
    (void)handle;
    ArchiveReader *reader = context;
    Bytes block = archive_stream_read(&reader->stream, &reader->report);
    const ArchiveStream *stream = &reader->stream;
    if (stream->kind != ARCHIVE_ZIP)
        tar_gaps_see(&reader->gaps, block,
                     (stream->expanded_bytes ? stream->expanded_bytes : stream->offset) -
                         block.size);
    *buffer = block.data;
    return failed(&reader->report) ? ARCHIVE_FATAL : (la_ssize_t)block.size;
}

static la_int64_t seek_stream(struct archive *handle, void *context, la_int64_t distance,
                              int whence) {
    (void)handle;
    ArchiveStream *stream = &((ArchiveReader *)context)->stream;
    uint64_t origin = whence == SEEK_SET   ? 0
                      : whence == SEEK_END ? stream->size
                                           : stream->offset - stream->unused.size;
    uint64_t offset = origin + (uint64_t)distance;
    if (offset > stream->size)
        return ARCHIVE_FATAL;
    archive_stream_seek(stream, offset);
    return (la_int64_t)offset;
}

// libarchive reads what this does not skip, and so finds where the file ends.
static la_int64_t skip_stream(struct archive *handle, void *context, la_int64_t distance) {
    return archive_stream_can_seek(&((ArchiveReader *)context)->stream) &&
                   seek_stream(handle, context, distance, SEEK_CUR) >= 0
               ? distance
               : 0;
}

// A failure of the stream is the better explanation, and has been reported first. libarchive does
// not pass on every lack of memory, so errno is cleared before each call, and is asked too.
static bool fail_in_library(ArchiveReader *reader, const char *what) {
    const char *cause = reader->library->archive_error_string(reader->handle);
    if (reader->library->archive_errno(reader->handle) == ENOMEM || errno == ENOMEM)
        return fail_out_of_memory(&reader->report);
    return fail(&reader->report, "%s (%.*s)", what, cause ? (int)strcspn(cause, "\n") : INT_MAX,
                cause ? cause : "libarchive gives no cause");
}

static bool open_handle(ArchiveReader *reader, int (*support_format)(struct archive *)) {
    const Libarchive *library = reader->library;
    if (!(reader->handle = library->archive_read_new()) ||
        support_format(reader->handle) != ARCHIVE_OK)
        return fail_out_of_memory(&reader->report);
    // With this option, a tar is read to the end of its file, so that nothing there goes unnoticed.
    if (reader->stream.kind != ARCHIVE_ZIP &&
        library->archive_read_set_options(reader->handle, "read_concatenated_archives") !=
            ARCHIVE_OK)
        return fail_out_of_memory(&reader->report);
    if (support_format == library->archive_read_support_format_zip_seekable)
        library->archive_read_set_seek_callback(reader->handle, seek_stream);
    errno = 0;
    return library->archive_read_open2(reader->handle, reader, NULL, read_stream, skip_stream,
                                       NULL) == ARCHIVE_OK ||
           fail_in_library(reader, reader->stream.kind == ARCHIVE_ZIP
                                       ? "the zip is cut short or damaged"
                                       : "it holds no tar, or the tar is damaged at its start");
}

static void close_handle(ArchiveReader *reader) {
    if (reader->handle)
        reader->library->archive_read_free(reader->handle);
    archive_stream_release(&reader->stream);
}

static bool open_file(ArchiveReader *reader, const char *path, Bytes head) {
    ArchiveStream *stream = &reader->stream;
    Report *report = &reader->report;
    struct stat status;
    stream->descriptor = is_standard_stream(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (stream->descriptor < 0 || fstat(stream->descriptor, &status) != 0)
        return fail(report, "cannot open: %m");
    if (!is_standard_stream(path)) {
        ssize_t got = read_fully(stream->descriptor, reader->head, sizeof reader->head, -1);
        if (got < 0)
            return fail(blame_system(report), "cannot read: %m");
        head = (Bytes){reader->head, (size_t)got};
    }
    stream->kind = archive_kind_of(head);
    stream->unused = head;
    stream->offset = head.size;
    stream->is_seekable =
        S_ISREG(status.st_mode) && lseek(stream->descriptor, 0, SEEK_CUR) == (off_t)head.size;
    stream->size = stream->is_seekable ? (uint64_t)status.st_size : 0;
    if (!head.size)
        return fail(report, "the file is empty");
    return stream->kind != ARCHIVE_ZIP || stream->is_seekable ||
           fail(
               report,
               "a zip has its index at its end, so it cannot be read from a pipe; save it to a file");
}

ArchiveReader *archive_open(const char *path, Bytes head, Report *report) {
    const Libarchive *library = libarchive_load(report);
    ArchiveReader *reader = library ? array_of_zeros(1, sizeof *reader, report) : NULL;
    if (!reader)
        return NULL;
    reader->library = library;
    if (open_file(reader, path, head) &&
        open_handle(reader, reader->stream.kind == ARCHIVE_ZIP
                                ? library->archive_read_support_format_zip_seekable
                                : library->archive_read_support_format_tar))
        return reader;
    report_merge(report, &reader->report, NULL);
    archive_close(reader);
    return NULL;
}

void archive_close(ArchiveReader *reader) {
    if (!reader)
        return;
    close_handle(reader);
    if (reader->stream.descriptor > STDIN_FILENO)
        close(reader->stream.descriptor);
    free(reader);
}

uint64_t archive_bytes_passed(const ArchiveReader *reader) {
    const ArchiveStream *stream = &reader->stream;
    return stream->kind == ARCHIVE_ZIP ? reader->end_of_member : stream->offset;
}

typedef struct {
    size_t length; // It is 0 if the header was not found.
    uint64_t name_hash;
    bool names_folder;
} ZipHeader;

static ZipHeader find_zip_header_within(int descriptor, uint64_t data_offset, size_t reach,
                                        Report *report) {
    size_t size = min_size(reach, data_offset);
    ZipHeader found = {0};
    uint8_t *before = array_of_zeros(size, 1, report);
    if (!before)
        return found;
    if (read_fully(descriptor, before, size, (off_t)(data_offset - size)) < 0)
        fail(blame_system(report), "cannot read: %m");
    for (size_t length = ZIP_HEADER_BYTES; length <= size && !found.length && !failed(report);
         length++) {
        Bytes header = {before + size - length, length};
        if (!HAS_AT(header, 0, "PK\x03\x04"))
            continue;
        Bytes name = {header.data + ZIP_HEADER_BYTES,
                      little_endian_at(header, ZIP_LENGTHS_OFFSET, 2)};
        if (length ==
            ZIP_HEADER_BYTES + name.size + little_endian_at(header, ZIP_LENGTHS_OFFSET + 2, 2))
            found = (ZipHeader){.length = length,
                                .name_hash = zip_name_hash(name),
                                .names_folder = HAS_AT(name, name.size - 1, "/") ||
                                                HAS_AT(name, name.size - 1, "\\")};
    }
    free(before);
    return found;
}

// libarchive tells where a zip member's data starts, but not its header, which ends there.
static ZipHeader find_zip_header(int descriptor, uint64_t data_offset, Report *report) {
    ZipHeader header =
        find_zip_header_within(descriptor, data_offset, USUAL_ZIP_HEADER_BYTES, report);
    return header.length
               ? header
               : find_zip_header_within(descriptor, data_offset, MAX_ZIP_HEADER_BYTES, report);
}

// libarchive has read past the data of a link, so its header is missed, and no sum can be compared.
// `entry` is NULL at the end.
static void note_zip_name(ArchiveReader *reader, struct archive_entry *entry,
                          uint64_t data_offset) {
    const Libarchive *library = reader->library;
    if (reader->has_missed_zip_name)
        return;
    if (!entry) {
        check_zip_names(&reader->stream, reader->sum_of_zip_names, &reader->report);
        return;
    }
    ZipHeader header = find_zip_header(reader->stream.descriptor, data_offset, &reader->report);
    reader->sum_of_zip_names += header.name_hash;
    reader->has_missed_zip_name = !header.length;
    if (header.length && !header.names_folder && library->archive_entry_size(entry) > 0 &&
        library->archive_entry_filetype(entry) == AE_IFDIR)
        fail(
            &reader->report,
            "the zip is damaged: its index takes the file %s for a folder; copy or download it again",
            library->archive_entry_pathname(entry));
}

// Returns NULL at the end, and on failure.
static struct archive_entry *read_header(ArchiveReader *reader, MemberHeader *header) {
    const Libarchive *library = reader->library;
    struct archive_entry *entry = NULL;
    errno = 0;
    int status = failed(&reader->report)
                     ? ARCHIVE_FATAL
                     : library->archive_read_next_header(reader->handle, &entry);
    uint64_t position = (uint64_t)library->archive_filter_bytes(reader->handle, 0);
    // A warning is about a name that is not UTF-8, or about attributes that are not needed.
    bool has_header =
        status == ARCHIVE_OK || (status == ARCHIVE_WARN && library->archive_entry_pathname(entry));
    bool is_zip = reader->stream.kind == ARCHIVE_ZIP;
    if (!has_header && status != ARCHIVE_EOF)
        fail_in_library(reader, "the archive is cut short or damaged");
    else if (is_zip)
        note_zip_name(reader, has_header ? entry : NULL, position);
    else if (!reader->is_after_sparse)
        tar_gaps_check(&reader->gaps, &reader->stream, !has_header, &reader->report);
    if (!has_header || failed(&reader->report))
        return NULL;
    const char *name = library->archive_entry_pathname(entry);
    reader->is_after_sparse = library->archive_entry_sparse_count(entry) > 0;
    *header = (MemberHeader){.name = name ? name : "",
                             .size = (size_t)library->archive_entry_size(entry),
                             .is_file = library->archive_entry_filetype(entry) == AE_IFREG &&
                                        !library->archive_entry_hardlink(entry),
                             .can_be_read_late = archive_stream_can_seek(&reader->stream) &&
                                                 !reader->is_after_sparse,
                             .offset = position};
    reader->end_of_member = position + (is_zip ? 0 : round_up(header->size, TAR_BLOCK_BYTES));
    if (!is_zip)
        tar_gaps_begin(&reader->gaps, position + header->size);
    if (header->can_be_read_late && reader->end_of_member > reader->stream.size)
        fail(&reader->report,
             "the archive is cut short in its member %s; copy or download it again", header->name);
    return failed(&reader->report) ? NULL : entry;
}

bool archive_next(ArchiveReader *reader, MemberHeader *header, Report *report) {
    struct archive_entry *entry;
    while ((entry = read_header(reader, header)) &&
           reader->library->archive_entry_filetype(entry) == AE_IFDIR)
        continue;
    report_merge(report, &reader->report, NULL);
    return entry != NULL;
}

// Asking for one more byte makes libarchive compare a zip's checksum. Its older versions leave out
// the hole at the end of a sparse file.
static bool read_data(ArchiveReader *reader, uint8_t *target, size_t size, const char *trouble) {
    uint8_t more;
    const Libarchive *library = reader->library;
    errno = 0;
    la_ssize_t got = size ? library->archive_read_data(reader->handle, target, size) : 0;
    if (reader->is_after_sparse && got >= 0 && (size_t)got < size) {
        memset(target + got, 0, size - (size_t)got);
        return true;
    }
    return (got == (la_ssize_t)size && library->archive_read_data(reader->handle, &more, 1) == 0) ||
           fail_in_library(reader, trouble);
}

bool archive_read_now(ArchiveReader *reader, const MemberHeader *header, uint8_t *target,
                      Report *report) {
    if (reader->stream.kind == ARCHIVE_ZIP)
        return archive_read_late(reader, header, target, report);
    read_data(reader, target, header->size, "the archive is cut short or damaged");
    report_merge(report, &reader->report, NULL);
    return !failed(&reader->report);
}

// The member is read as the first of a zip that starts at its header. So every thread can
// decompress one, and damage to it leaves the others whole.
static bool read_zip_member(const ArchiveReader *whole, const MemberHeader *header, uint8_t *target,
                            Report *report) {
    static const char trouble[] = "this member of the zip cannot be unpacked";
    const ArchiveStream *file = &whole->stream;
    size_t length = find_zip_header(file->descriptor, header->offset, report).length;
    if (!length)
        return fail(report, "%s", trouble);
    ArchiveReader own = {.library = whole->library,
                         .stream = {.descriptor = file->descriptor,
                                    .kind = ARCHIVE_ZIP,
                                    .is_seekable = true,
                                    .size = file->size,
                                    .offset = header->offset - length}};
    struct archive_entry *entry;
    if (open_handle(&own, own.library->archive_read_support_format_zip_streamable) &&
        (own.library->archive_read_next_header(own.handle, &entry) >= ARCHIVE_WARN ||
         fail_in_library(&own, trouble)))
        read_data(&own, target, header->size, trouble);
    close_handle(&own);
    report_merge(report, &own.report, NULL);
    return !failed(&own.report);
}

bool archive_read_late(const ArchiveReader *reader, const MemberHeader *header, uint8_t *target,
                       Report *report) {
    if (reader->stream.kind == ARCHIVE_ZIP)
        return read_zip_member(reader, header, target, report);
    ssize_t got =
        read_fully(reader->stream.descriptor, target, header->size, (off_t)header->offset);
    if (got < 0)
        return fail(blame_system(report), "cannot read: %m");
    return (size_t)got == header->size ||
           fail(report, "the archive changed while it was read; run the command again");
}
