// Output paths that are taken, where a template could give two results the same one.
#pragma once

#include <pthread.h>

#include "rects/names.h"

typedef struct {
    const char *input;
    size_t result;
} Claim;

// This starts as zero, except for the lock.
typedef struct {
    pthread_mutex_t lock;
    Names paths;
    ARRAY_OF(Claim) claims;
} NameClaims;

// Fails if another result has claimed the path. Inputs are told apart by the address of `input`.
bool claim_name(NameClaims *claims, const char *path, const char *input, size_t result,
                Report *report);
void name_claims_release(NameClaims *claims);
