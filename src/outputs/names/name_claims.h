// Output paths that are taken, where a template could give two results the same one.
#pragma once

#include <pthread.h>

#include "rects/names.h"

typedef struct {
    const char *input; // This is the path of a file or of an archive, and is compared by address.
    uint32_t member, result;
} Claim;

// This starts as zero, except for the first two members.
typedef struct {
    pthread_mutex_t lock;
    const char *advice; // This says how to keep the results of two inputs apart.
    Names paths;
    ARRAY_OF(Claim) claims;
} NameClaims;

// Fails if another result has claimed the path.
bool claim_name(NameClaims *claims, const char *path, Claim own, Report *report);
void name_claims_release(NameClaims *claims);
