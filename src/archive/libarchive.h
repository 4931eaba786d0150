// The functions of libarchive, which is loaded only by a run that reads or writes an archive.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/shared_library.h"

#define FOR_EACH_ARCHIVE_FUNCTION(X, L)                                                            \
    X(L, archive_entry_copy_pathname)                                                              \
    X(L, archive_entry_filetype)                                                                   \
    X(L, archive_entry_free)                                                                       \
    X(L, archive_entry_hardlink)                                                                   \
    X(L, archive_entry_new)                                                                        \
    X(L, archive_entry_pathname)                                                                   \
    X(L, archive_entry_set_mode)                                                                   \
    X(L, archive_entry_set_size)                                                                   \
    X(L, archive_entry_size)                                                                       \
    X(L, archive_entry_sparse_count)                                                               \
    X(L, archive_errno)                                                                            \
    X(L, archive_error_string)                                                                     \
    X(L, archive_filter_bytes)                                                                     \
    X(L, archive_read_data)                                                                        \
    X(L, archive_read_free)                                                                        \
    X(L, archive_read_new)                                                                         \
    X(L, archive_read_next_header)                                                                 \
    X(L, archive_read_open2)                                                                       \
    X(L, archive_read_set_options)                                                                 \
    X(L, archive_read_set_seek_callback)                                                           \
    X(L, archive_read_support_format_tar)                                                          \
    X(L, archive_read_support_format_zip_seekable)                                                 \
    X(L, archive_read_support_format_zip_streamable)                                               \
    X(L, archive_write_close)                                                                      \
    X(L, archive_write_data)                                                                       \
    X(L, archive_write_free)                                                                       \
    X(L, archive_write_header)                                                                     \
    X(L, archive_write_new)                                                                        \
    X(L, archive_write_open)                                                                       \
    X(L, archive_write_set_bytes_in_last_block)                                                    \
    X(L, archive_write_set_bytes_per_block)                                                        \
    X(L, archive_write_set_format_gnutar)

typedef struct {
    FOR_EACH_ARCHIVE_FUNCTION(DECLARE_LIBRARY_FUNCTION, unused)
} Libarchive;

// Returns NULL on failure.
const Libarchive *libarchive_load(Report *report);
