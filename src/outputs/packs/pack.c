#include "outputs/packs/pack.h"

#include <unistd.h>

Destination pack_destination(const Pack *pack, const char *path) {
    Packing packing = pack->request->packing;
    return destination_at(pack->store, path, packing == PACKING_TAR || packing == PACKING_STACK);
}

// A file's size is part of its mark, so that one that was cut short later is not trusted.
static uint32_t checksum_of_file(const Pack *pack, const struct stat *status) {
    return pack->checksum + 31 * (uint32_t)status->st_size;
}

static bool check_origin(Pack *pack, const char *path) {
    return pack->request->force || !old_file_has_other_origin(path, pack->origin) ||
           fail_at(
               &pack->report, path, 0,
               "it was made from another archive of the same name; choose another folder in -o, or replace it with --force");
}

// Another run may have written the file since it was checked.
bool pack_end_file(Pack *pack, Destination *destination) {
    struct stat status;
    if (fstat(destination->temporary.descriptor, &status) != 0)
        return fail_to_write(destination->path, &pack->report);
    destination->geometry = checksum_of_file(pack, &status);
    destination->origin = pack->origin;
    return check_origin(pack, destination->path) && destination_end(destination, &pack->report);
}

static bool is_standard_input(const struct stat *file) {
    struct stat input;
    return fstat(STDIN_FILENO, &input) == 0 && input.st_dev == file->st_dev &&
           input.st_ino == file->st_ino;
}

bool pack_check_file(Pack *pack, const char *path) {
    Destination destination = pack_destination(pack, path);
    Report own = {0};
    bool is_allowed = destination_check(&destination, NULL, &own);
    // This refusal comes first, since the check's own would advise --force, which cannot help.
    if (destination.exists && destination.replacement != REPLACES_OTHER_FILE &&
        is_standard_input(&destination.status))
        return fail_at(
            &pack->report, path, 0,
            "the output would replace the file that this run reads from standard input; choose another with -o");
    report_merge(&pack->report, &own, NULL);
    if (!is_allowed || !destination.exists)
        return false;
    if (!S_ISREG(destination.status.st_mode))
        return fail_at(&pack->report, path, 0, "cannot write: it is not a regular file");
    return check_origin(pack, path) && destination.status.st_size &&
           !old_file_has_other_geometry(path, checksum_of_file(pack, &destination.status));
}

Pack *pack_open(const Pack *model, Report *report) {
    const PackKind *kind = model->request->packing == PACKING_STACK ? &stack_pack : &tar_pack;
    Pack *pack = array_of_zeros(1, kind->size, report);
    if (!pack)
        return NULL;
    *pack = *model;
    pack->kind = kind;
    pack->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pack->is_skipped = kind->check(pack) && pack->request->skip_existing;
    if (!failed(&pack->report))
        return pack;
    report_merge(report, &pack->report, NULL);
    pack_close(pack);
    return NULL;
}

static void write_parcel(Pack *pack, Parcel *parcel) {
    if (parcel->is_of_damaged_archive && pack->request->packing != PACKING_PARTS)
        fail_at(&pack->report, pack->path, 0,
                "it is not written, since an archive that it needs is missing or has an error");
    if (!pack->has_failed && !failed(&pack->report) && parcel->entries.count)
        pack->kind->write(pack, parcel);
    pack->has_samples |= parcel->entries.count > 0;
    if (failed(&pack->report))
        pack->has_failed = true;
    *pack->waiting_bytes -= parcel_weight(parcel);
    parcel_destroy(parcel);
}

// A bad member stays bad for as long as its archive is the same. A file may be mended, and the
// system may do better next time.
static bool may_succeed_later(Turn turn, const Report *verdict) {
    bool is_file = turn.is_last && !turn.is_archive;
    return is_file || verdict->blames_system || verdict->failure != FAILURE_DATA;
}

// The thread that finds a parcel due writes it, while the others only leave theirs. Once the pack
// has failed, parcels are dropped as they come.
void pack_add(Pack *pack, Turn turn, Parcel *parcel, const Report *verdict) {
    bool input_failed = failed(verdict);
    if (!parcel && (parcel = parcel_create(pack->store->temporaries, pack->path, &(Report){0})))
        parcel->is_of_damaged_archive = input_failed && turn.is_archive;
    pthread_mutex_lock(&pack->lock);
    pack->lacks_inputs |= input_failed;
    pack->is_worth_redoing |= input_failed && may_succeed_later(turn, verdict);
    if (parcel) {
        parcel->turn = turn;
        *pack->waiting_bytes += parcel_weight(parcel);
        sequence_add(&pack->waiting, &parcel->turn);
    } else {
        pack->has_failed = true;
    }
    while (!pack->is_writing &&
           (parcel = (Parcel *)sequence_take(&pack->waiting, pack->has_failed))) {
        pack->is_writing = true;
        pthread_mutex_unlock(&pack->lock);
        write_parcel(pack, parcel);
        pthread_mutex_lock(&pack->lock);
        pack->is_writing = false;
    }
    pthread_mutex_unlock(&pack->lock);
}

// A pack without samples replaces an earlier file only if no input has failed.
void pack_commit(Pack *pack, Report *report) {
    // With another checksum, --skip-existing does not take the files for finished.
    pack->checksum += pack->is_worth_redoing;
    // Only a parcel that could not be allocated fails the pack without a cause.
    if (pack->has_failed)
        fail_out_of_memory(&pack->report);
    if (!failed(&pack->report) && !pack->is_skipped && (pack->has_samples || !pack->lacks_inputs))
        pack->kind->commit(pack);
    report_merge(report, &pack->report, NULL);
}

void pack_close(Pack *pack) {
    if (!pack)
        return;
    for (Turn *turn; (turn = sequence_take(&pack->waiting, true));) {
        *pack->waiting_bytes -= parcel_weight((Parcel *)turn);
        parcel_destroy((Parcel *)turn);
    }
    pack->kind->release(pack);
    names_release(&pack->written);
    free(pack);
}
