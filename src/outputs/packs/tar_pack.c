// A pack that is one tar, or a series of them with --archive-size samples in each.
#include "archive/names.h"
#include "archive/tar_gaps.h"
#include "archive/tar_writer.h"
#include "base/file.h"
#include "base/log.h"
#include "outputs/packs/pack.h"

#define PART_FIELD "{part}"

typedef struct {
    Pack pack;
    char path[PATH_MAX + 32];
    Destination destination;
    TarWriter writer;
    size_t part, samples;
    // These are the keys of the open tar. Unless it joins archives, only the latest ones are kept.
    Names keys;
} TarPack;

static void name_part(TarPack *tar) {
    const char *path = tar->pack.path, *field = strstr(path, PART_FIELD);
    if (tar->pack.request->packing == PACKING_PARTS && field)
        snprintf(tar->path, sizeof tar->path, "%.*s%06zu%s", (int)(field - path), path, tar->part,
                 field + strlen(PART_FIELD));
    else
        snprintf(tar->path, sizeof tar->path, "%s", path);
}

// This finds most tars that were cut short also where files have no marks.
static bool has_end_of_tar(const char *path) {
    static const uint8_t zeros[TAR_END_BYTES];
    FileBuffer file = {0};
    bool has_end =
        file_map(&file, path, &(Report){0}) && file.bytes.size >= sizeof zeros &&
        file.bytes.size % TAR_BLOCK_BYTES == 0 &&
        memcmp(file.bytes.data + file.bytes.size - sizeof zeros, zeros, sizeof zeros) == 0;
    file_release(&file);
    return has_end;
}

static bool check(Pack *pack) {
    TarPack *tar = (TarPack *)pack;
    name_part(tar);
    return libarchive_load(&pack->report) && pack_check_file(pack, tar->path) &&
           has_end_of_tar(tar->path);
}

static bool open_tar(TarPack *tar) {
    Report *report = &tar->pack.report;
    name_part(tar);
    tar->destination = pack_destination(&tar->pack, tar->path);
    if (!destination_check(&tar->destination, NULL, report))
        return false;
    // An earlier result that was edited is protected, but one that was cut short is of no use.
    if (tar->destination.must_be_same && !has_end_of_tar(tar->path) &&
        old_file_mark(tar->path, &tar->destination.status) != MARK_ABSENT)
        tar->destination.must_be_same = false;
    return destination_begin(&tar->destination, report) &&
           tar_writer_open(&tar->writer, tar->destination.temporary.descriptor, report);
}

static void release(Pack *pack) {
    TarPack *tar = (TarPack *)pack;
    tar_writer_release(&tar->writer);
    destination_discard(&tar->destination);
    names_release(&tar->keys);
}

static void close_tar(TarPack *tar) {
    Report *report = &tar->pack.report;
    if ((tar_end(&tar->writer) || fail_to_write(tar->path, report)) &&
        pack_end_file(&tar->pack, &tar->destination) &&
        destinations_commit(&tar->destination, 1, report))
        names_add(&tar->pack.written, span_of(tar->path), report);
    release(&tar->pack);
    tar->part++;
    tar->samples = 0;
}

static void begin_sample(TarPack *tar, const char *name) {
    Report *report = &tar->pack.report;
    const Request *request = tar->pack.request;
    if (request->packing == PACKING_PARTS && tar->samples == (size_t)request->archive_size)
        close_tar(tar);
    if (failed(report) || (!tar->samples++ && !open_tar(tar)))
        return;
    Span key = span_between(name, end_of_key(name));
    if (names_find(&tar->keys, key) != NO_NAME)
        fail_at(report, tar->path, 0,
                "it is not written, since two of its samples would have the key '%.*s'; %s",
                QUOTED(key),
                tar->pack.joins_archives ? "write a tar for each archive, with {archive} in -o"
                                         : "rename one of their images");
    if (!tar->pack.joins_archives && names_count(&tar->keys) == MAX_REMEMBERED_KEYS)
        names_release(&tar->keys);
    names_add(&tar->keys, key, report);
}

static bool write_bytes(void *writer, Bytes bytes) {
    return tar_write(writer, bytes);
}

static void write_parcel(Pack *pack, const Parcel *parcel) {
    TarPack *tar = (TarPack *)pack;
    for (const ParcelEntry *entry = parcel->entries.items;
         entry < parcel->entries.items + parcel->entries.count && !failed(&pack->report); entry++) {
        const char *name = entry_name_in(parcel, entry);
        if (entry->starts_sample)
            begin_sample(tar, name);
        if (!failed(&pack->report) &&
            !(tar_begin_member(&tar->writer, name, entry->extent.size) &&
              parcel_read(parcel, entry->extent, write_bytes, &tar->writer)))
            fail_to_write(tar->path, &pack->report);
    }
}

static void commit(Pack *pack) {
    TarPack *tar = (TarPack *)pack;
    bool is_series = pack->request->packing == PACKING_PARTS;
    if (tar->samples || (!is_series && open_tar(tar)))
        close_tar(tar);
    name_part(tar);
    if (is_series && destination_at(NULL, tar->path, true).exists)
        log_about(
            LOG_WARNING, tar->path,
            "this tar is left from an earlier run and lies among the new ones; remove it, and any that follow it");
}

const PackKind tar_pack = {.size = sizeof(TarPack),
                           .check = check,
                           .write = write_parcel,
                           .commit = commit,
                           .release = release};
