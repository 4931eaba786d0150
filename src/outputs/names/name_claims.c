#include "outputs/names/name_claims.h"

bool claim_name(NameClaims *claims, const char *path, Claim own, Report *report) {
    Claim first = own;
    pthread_mutex_lock(&claims->lock);
    uint32_t number = ARRAY_RESERVE(claims->claims, 1, report)
                          ? names_add(&claims->paths, span_of(path), report)
                          : NO_NAME;
    if (number == claims->claims.count)
        claims->claims.items[claims->claims.count++] = own;
    if (number != NO_NAME)
        first = claims->claims.items[number];
    pthread_mutex_unlock(&claims->lock);
    if (first.input != own.input || first.member != own.member)
        return fail(report, "%s is the name of a result of %s too; %s", path, first.input,
                    claims->advice);
    if (first.result != own.result)
        return fail(report, "two of its results would be named %s; put _{n} in -o", path);
    return number != NO_NAME;
}

void name_claims_release(NameClaims *claims) {
    names_release(&claims->paths);
    free(claims->claims.items);
}
