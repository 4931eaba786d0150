#include "archive/tar_writer.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "archive/tar_gaps.h"

enum {
    BUFFER_BYTES = 1 << 20,
};

// libarchive calls this again for what is left.
static la_ssize_t write_file(struct archive *handle, void *context, const void *bytes,
                             size_t size) {
    (void)handle;
    TarWriter *writer = context;
    struct iovec part = {.iov_base = (void *)bytes, .iov_len = size};
    ssize_t written = writer->error ? -1 : TEMP_FAILURE_RETRY(writev(writer->descriptor, &part, 1));
    if (written < 0 && !writer->error)
        writer->error = errno;
    return written;
}

// GNU's format takes a name of any length and any bytes, and adds no header to a usual member.
bool tar_writer_open(TarWriter *writer, int descriptor, Report *report) {
    const Libarchive *library = libarchive_load(report);
    if (!library)
        return false;
    *writer = (TarWriter){.library = library,
                          .handle = library->archive_write_new(),
                          .entry = library->archive_entry_new(),
                          .descriptor = descriptor};
    return (writer->handle && writer->entry &&
            library->archive_write_set_format_gnutar(writer->handle) == ARCHIVE_OK &&
            library->archive_write_set_bytes_per_block(writer->handle, BUFFER_BYTES) ==
                ARCHIVE_OK &&
            library->archive_write_set_bytes_in_last_block(writer->handle, TAR_BLOCK_BYTES) ==
                ARCHIVE_OK &&
            library->archive_write_open(writer->handle, writer, NULL, write_file, NULL) ==
                ARCHIVE_OK) ||
           fail_out_of_memory(report);
}

// libarchive frees its buffer only when the tar is closed, so that is done too, but writes nothing.
void tar_writer_release(TarWriter *writer) {
    writer->error = ECANCELED;
    if (writer->handle) {
        writer->library->archive_write_close(writer->handle);
        writer->library->archive_write_free(writer->handle);
    }
    if (writer->entry)
        writer->library->archive_entry_free(writer->entry);
    *writer = (TarWriter){0};
}

// Apart from a write, only an allocation can fail.
static bool has_succeeded(const TarWriter *writer, bool is_done) {
    errno = writer->error ? writer->error : ENOMEM;
    return is_done && !writer->error;
}

bool tar_begin_member(TarWriter *writer, const char *name, size_t size) {
    const Libarchive *library = writer->library;
    library->archive_entry_copy_pathname(writer->entry, name);
    library->archive_entry_set_mode(writer->entry, AE_IFREG | 0644);
    library->archive_entry_set_size(writer->entry, (la_int64_t)size);
    return has_succeeded(writer, library->archive_write_header(writer->handle, writer->entry) ==
                                     ARCHIVE_OK);
}

bool tar_write(TarWriter *writer, Bytes bytes) {
    return has_succeeded(writer, !bytes.size || writer->library->archive_write_data(
                                                    writer->handle, bytes.data, bytes.size) ==
                                                    (la_ssize_t)bytes.size);
}

bool tar_end(TarWriter *writer) {
    return has_succeeded(writer,
                         writer->library->archive_write_close(writer->handle) == ARCHIVE_OK);
}
