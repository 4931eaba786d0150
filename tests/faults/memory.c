// Faults of the kind "memory". The heap's functions are replaced for the whole process, so the
// allocations of libjpeg, expat, yajl and the C library fail too.
#include <dlfcn.h>
#include <errno.h>
#include <fts.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "seam.h"

// Off while a thread starts and ends, where a sanitizer allocates for itself.
static _Thread_local volatile bool is_exposed;

__attribute__((constructor)) static void expose_thread(void) {
    is_exposed = true;
}

// libarchive aborts when some of its own allocations fail, so none of them does. OpenJPEG crashes
// without its copy of an image's components, which takes 64 bytes for each of up to four here.
__attribute__((no_sanitize("address"))) static bool is_spared(void *caller, size_t size) {
    Dl_info place;
    is_exposed = false;
    bool is_there = dladdr(caller, &place) &&
                    (strstr(place.dli_fname, "libarchive") ||
                     (size % 64 == 0 && size <= 256 && strstr(place.dli_fname, "libopenjp2")));
    is_exposed = true;
    return is_there;
}

#define REPLACE(name, Result, parameters, arguments, bytes, failure)                               \
    __attribute__((no_sanitize("address"))) Result name parameters {                               \
        static __typeof__(name) *_Atomic next;                                                     \
        if (!next)                                                                                 \
            next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                    \
        if (!is_exposed || is_spared(__builtin_return_address(0), bytes) ||                        \
            !fault_strikes("memory", #name))                                                       \
            return next arguments;                                                                 \
        errno = ENOMEM;                                                                            \
        return failure;                                                                            \
    }

REPLACE(malloc, void *, (size_t size), (size), size, NULL)
REPLACE(calloc, void *, (size_t nmemb, size_t size), (nmemb, size), size, NULL)
REPLACE(realloc, void *, (void *ptr, size_t size), (ptr, size), size, NULL)
// AddressSanitizer serves these without calling malloc.
REPLACE(reallocarray, void *, (void *ptr, size_t nmemb, size_t size), (ptr, nmemb, size), size,
        NULL)
REPLACE(strdup, char *, (const char *s), (s), 1, NULL)
REPLACE(strndup, char *, (const char *string, size_t n), (string, n), n, NULL)
REPLACE(posix_memalign, int, (void **memptr, size_t alignment, size_t size),
        (memptr, alignment, size), size, ENOMEM)

static long pages_in(size_t bytes) {
    return (long)divide_up(bytes, (size_t)getpagesize());
}

WRAP(mmap, void *, void *place, size_t bytes, int access, int flags, int descriptor, off_t offset) {
    if (fault_strikes("memory", "mmap")) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    void *memory = __real_mmap(place, bytes, access, flags, descriptor, offset);
    // The emulator keeps the stacks of its threads to the end, as the C library does.
    note_held(HELD_PAGES, memory == MAP_FAILED || flags & MAP_STACK ? 0 : pages_in(bytes));
    return memory;
}

WRAP(munmap, int, void *memory, size_t bytes) {
    note_held(HELD_PAGES, -pages_in(bytes));
    return __real_munmap(memory, bytes);
}

// glibc 2.36 crashes when one of the allocations in here fails, so they count as a single one.
WRAP(fts_open, FTS *, char *const *paths, int options,
     int (*order)(const FTSENT **, const FTSENT **)) {
    if (fault_strikes("memory", "fts_open")) {
        errno = ENOMEM;
        return NULL;
    }
    is_exposed = false;
    FTS *walk = __real_fts_open(paths, options, order);
    is_exposed = true;
    return walk;
}

typedef struct {
    void *(*start)(void *);
    void *argument;
} Errand;

static void *run_exposed(void *context) {
    Errand errand = *(Errand *)context;
    free(context);
    expose_thread();
    void *result = errand.start(errand.argument);
    is_exposed = false;
    return result;
}

WRAP(pthread_create, int, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*start)(void *), void *argument) {
    if (fault_strikes("memory", "pthread_create"))
        return EAGAIN;
    is_exposed = false;
    Errand *errand = malloc(sizeof *errand);
    int error = EAGAIN;
    if (errand) {
        *errand = (Errand){start, argument};
        error = __real_pthread_create(thread, attributes, run_exposed, errand);
    }
    if (error)
        free(errand);
    is_exposed = true;
    return error;
}

// glibc's setlocale drops five bytes when a later allocation of its own fails.
const char *__lsan_default_suppressions(void) {
    return "leak:_nl_normalize_codeset";
}
