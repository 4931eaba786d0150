// stb reads on past the end of a run-length file, and never stops in the case of HDR. So the runs
// of TGA, PSD and HDR files are checked here first.
#pragma once

#include "codec/flaws.h"

// A packet's first byte says how many items it decodes to (`given`), and how many items follow that
// byte (`stored`).
typedef struct {
    size_t given, stored;
} Packet;

static inline bool skip_runs(Bytes *rest, size_t items, size_t item_bytes,
                             Packet (*packet_of)(size_t), const char *format, Report *report) {
    while (items) {
        Packet packet = packet_of(big_endian_at(*rest, 0, 1));
        if (rest->size <= packet.stored * item_bytes)
            return fail_truncated(report, format);
        if (packet.given > items)
            return fail_corrupt(report, format, "a run is longer than the pixels that are left");
        *rest = bytes_from(*rest, 1 + packet.stored * item_bytes);
        items -= packet.given;
    }
    return true;
}
