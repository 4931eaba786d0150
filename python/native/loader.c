// A loader as a capsule. It closes with the capsule's last reference, and a call in progress holds
// one, so no thread can close it under another.
#include "native.h"

static const char LOADER[] = "ncvtool.loader";
// Python acts on signals at least this often.
enum {
    WAIT_MILLISECONDS = 50
};

typedef struct {
    NcvContext *context;
    NcvLoader *loader;
    bool is_busy; // The GIL guards this.
    // These are set only during ncv_loader_next.
    PyThreadState *thread;
    PyObject *iterator, *pulled;
} Loader;

static void close_loader(Loader *loader) {
    PyThreadState *thread = PyEval_SaveThread();
    ncv_loader_close(loader->loader);
    ncv_close(loader->context);
    free(loader);
    PyEval_RestoreThread(thread);
}

static void destroy_loader(PyObject *capsule) {
    close_loader(PyCapsule_GetPointer(capsule, LOADER));
}

// An exception of the iterator stays set, and next_batch passes it on.
static NcvPullResult pull(void *user, NcvSource *source) {
    Loader *loader = user;
    PyEval_RestoreThread(loader->thread);
    Py_CLEAR(loader->pulled);
    if (!PyErr_Occurred())
        loader->pulled = PyIter_Next(loader->iterator);
    bool gave = loader->pulled && convert_source(loader->pulled, source);
    NcvPullResult result = gave               ? NCV_PULL_GAVE
                           : PyErr_Occurred() ? NCV_PULL_FAILED
                                              : NCV_PULL_ENDED;
    loader->thread = PyEval_SaveThread();
    return result;
}

static PyObject *open_with(NcvLoaderOptions *options) {
    Loader *loader = calloc(1, sizeof *loader);
    if (!loader || !(loader->context = ncv_open(&message_queue))) {
        free(loader);
        return PyErr_NoMemory();
    }
    options->pull_user = loader;
    NcvError error;
    PyThreadState *thread = PyEval_SaveThread();
    cancel_on_interrupt(loader->context);
    NcvStatus status = ncv_loader_open(loader->context, options, &loader->loader, &error);
    bool is_cancelled = stop_cancelling();
    PyEval_RestoreThread(thread);
    if (is_cancelled || status != NCV_OK) {
        close_loader(loader);
        return is_cancelled ? Py_NewRef(Py_None) : raise_error(&error);
    }
    PyObject *capsule = PyCapsule_New(loader, LOADER, destroy_loader);
    if (!capsule)
        close_loader(loader);
    return capsule;
}

static PyObject *open_with_paths(NcvLoaderOptions *options, PyObject *paths) {
    size_t count = (size_t)PyTuple_Size(paths);
    const char **inputs = PyMem_Calloc(count, sizeof *inputs);
    if (!inputs)
        return PyErr_NoMemory();
    bool is_ready = true;
    for (size_t i = 0; is_ready && i < count; i++)
        is_ready = PyArg_Parse(PyTuple_GetItem(paths, (Py_ssize_t)i), "y", &inputs[i]);
    options->inputs = inputs;
    options->input_count = count;
    PyObject *capsule = is_ready ? open_with(options) : NULL;
    PyMem_Free(inputs);
    return capsule;
}

PyObject *open_loader(PyObject *Py_UNUSED(module), PyObject *arguments) {
    NcvLoaderOptions options;
    ncv_default_loader_options(&options);
    PyObject *paths;
    int shuffle, drop_last, skips_errors;
    if (!PyArg_ParseTuple(arguments, "OO&(O&pO&O&O&ppO&)", &paths, convert_options, &options.images,
                          convert_size, &options.batch_size, &shuffle, convert_size,
                          &options.shuffle_buffer, convert_size, &options.rank, convert_size,
                          &options.world, &drop_last, &skips_errors, convert_size,
                          &options.prefetch))
        return NULL;
    options.shuffle = shuffle;
    options.drop_last = drop_last;
    options.skips_errors = skips_errors;
    if (PyTuple_Check(paths))
        return open_with_paths(&options, paths);
    options.pull = pull;
    return open_with(&options);
}

static Loader *idle_loader(PyObject *capsule) {
    Loader *loader = PyCapsule_GetPointer(capsule, LOADER);
    if (!loader || !loader->is_busy)
        return loader;
    raise_error(&(NcvError){
        .status = NCV_ERROR_USAGE,
        .cause = "the loader is already waiting for a batch; give each thread its own loader"});
    return NULL;
}

PyObject *describe_loader(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const Loader *loader = idle_loader(capsule);
    if (!loader)
        return NULL;
    PyObject *classes = PyList_New(0);
    const char *name;
    for (size_t i = 0; classes && (name = ncv_loader_class(loader->loader, i)); i++)
        classes = appended(classes, PyUnicode_DecodeFSDefault(name));
    return Py_BuildValue("LiN", (long long)ncv_loader_length(loader->loader),
                         ncv_loader_gpu(loader->loader), classes);
}

static void enter_library(Loader *loader) {
    loader->is_busy = true;
    loader->thread = PyEval_SaveThread();
}

static void leave_library(Loader *loader) {
    PyEval_RestoreThread(loader->thread);
    Py_CLEAR(loader->pulled);
    loader->is_busy = false;
}

PyObject *start_loader(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    unsigned long long epoch, inputs, results, samples;
    if (!PyArg_ParseTuple(arguments, "O(KKKK)", &capsule, &epoch, &inputs, &results, &samples))
        return NULL;
    Loader *loader = idle_loader(capsule);
    if (!loader)
        return NULL;
    NcvError error;
    enter_library(loader);
    NcvStatus status =
        ncv_loader_start(loader->loader, (NcvPosition){epoch, inputs, results, samples}, &error);
    leave_library(loader);
    return status == NCV_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *failures_from(const NcvLoader *loader, size_t first) {
    PyObject *list = PyList_New(0);
    NcvError failure;
    for (size_t i = first; list && ncv_loader_failure(loader, i, &failure); i++)
        list = appended(list, exception_of(&failure));
    return list;
}

PyObject *next_batch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *iterator;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &iterator))
        return NULL;
    Loader *loader = idle_loader(capsule);
    if (!loader)
        return NULL;
    size_t known_failures = ncv_loader_failure_count(loader->loader);
    NcvBatch *batch = NULL;
    NcvError error;
    loader->iterator = iterator;
    enter_library(loader);
    NcvStatus status = ncv_loader_next(loader->loader, WAIT_MILLISECONDS, &batch, &error);
    leave_library(loader);
    if (PyErr_Occurred()) {
        ncv_batch_release(batch);
        return NULL;
    }
    if (status == NCV_TIMEOUT)
        Py_RETURN_NONE;
    if (status != NCV_OK && status != NCV_END)
        return raise_error(&error);
    PyObject *wrapped = status == NCV_OK ? wrap_batch(batch) : Py_NewRef(Py_None);
    if (!wrapped)
        return NULL;
    NcvPosition at = ncv_loader_position(loader->loader);
    return Py_BuildValue("N(KKKK)N", wrapped, (unsigned long long)at.epoch,
                         (unsigned long long)at.inputs, (unsigned long long)at.results,
                         (unsigned long long)at.samples,
                         failures_from(loader->loader, known_failures));
}
