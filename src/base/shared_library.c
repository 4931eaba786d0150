#include "base/shared_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "base/fork.h"

PROCESS_LOCK(lock);

static bool find_functions(const SharedLibrary *library) {
    void *handle = dlopen(library->soname, RTLD_NOW | RTLD_LOCAL), *found = handle;
    for (const LibraryFunction *function = library->functions; found && function->name;
         function++) {
        found = dlsym(handle, function->name);
        memcpy(function->pointer, &found, sizeof found);
    }
    return found != NULL;
}

bool shared_library_load(SharedLibrary *library, const char *user, Report *report) {
    if (library->is_loaded)
        return true;
    pthread_mutex_lock(&lock);
    errno = 0;
    bool is_loaded = library->is_loaded ? true : find_functions(library);
    library->is_loaded = is_loaded;
    if (!is_loaded && errno == ENOMEM)
        fail_out_of_memory(report);
    else if (!is_loaded)
        fail(blame_system(report),
             "%s needs %s, which cannot be loaded (%s); install the package %s", user,
             library->title, dlerror(), library->package);
    pthread_mutex_unlock(&lock);
    return is_loaded;
}
