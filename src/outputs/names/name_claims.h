// Output paths that are taken, where a template could give two results the same one.
#pragma once

#include <pthread.h>

#include "rects/names.h"

typedef struct {
    const char *input;
    size_t result;
} Claim;

// Zero, but for the lock, is empty.
typedef struct {
    pthread_mutex_t lock;
    Names paths;
    ARRAY_OF(Claim) claims;
} NameClaims;

// Fails if another result has it. `input` tells inputs apart by its address.
bool claim_name(NameClaims *claims, const char *path, const char *input, size_t result,
                Report *report);
void name_claims_release(NameClaims *claims);
