#include "codec/geo/erdas_aux.h"

#include <string.h>

bool is_erdas_aux(Bytes file) {
    return HAS_AT(file, 0, "EHFA_HEADER_TAG");
}

// An entry's type ends with a NUL. The file's dictionary lists unused types too, but without one.
static bool has_entry(Bytes file, const char *type) {
    return file.size && memmem(file.data, file.size, type, strlen(type) + 1);
}

bool erdas_aux_states_place(Bytes file) {
    return has_entry(file, "Eprj_MapInfo") || has_entry(file, "Exfr_GenericXFormHeader");
}

bool erdas_aux_states_crs(Bytes file) {
    return has_entry(file, "Eprj_ProParameters") || has_entry(file, "Eprj_MapProjection842");
}
