// Debian's libtiff is linked to JBIG-KIT, whose licence, the GPL, does not allow one program to
// have both it and the CUDA runtime. A wheel has this library in its place, so libtiff fails on a
// TIFF with JBIG compression and says why.
#include <stddef.h>

int jbg_dec_in(void) {
    return 1; // Anything but 0 is an error.
}

const char *jbg_strerror(void) {
    return "the wheel of ncvtool has no JBIG decoder; install ncvtool from its sources";
}

// ncvtool writes no JBIG, and libtiff uses no result of these once decoding has failed.
#define DOES_NOTHING(name)                                                                         \
    size_t name(void) {                                                                            \
        return 0;                                                                                  \
    }
DOES_NOTHING(jbg_newlen)
DOES_NOTHING(jbg_dec_init)
DOES_NOTHING(jbg_dec_getimage)
DOES_NOTHING(jbg_dec_getsize)
DOES_NOTHING(jbg_dec_free)
DOES_NOTHING(jbg_enc_init)
DOES_NOTHING(jbg_enc_out)
DOES_NOTHING(jbg_enc_free)
