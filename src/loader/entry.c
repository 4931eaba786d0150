#include "loader/entry.h"

#include <stdatomic.h>

void shared_archive_release(SharedArchive *archive) {
    if (!archive || --archive->users)
        return;
    archive_input_close(&archive->images);
    free(archive);
}

void entry_release(QueueEntry *entry) {
    sample_release(entry->sample);
    shared_archive_release(entry->archive);
    free(entry->own);
    fault_release(entry->fault);
    entry->sample = NULL;
    entry->archive = NULL;
    entry->own = NULL;
    entry->fault = NULL;
}
