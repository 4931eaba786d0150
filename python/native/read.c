// Reading a list of images, on a context that Python keeps from one call to the next.
#include "native.h"

static const char CONTEXT[] = "ncvtool.context";

static void destroy_context(PyObject *capsule) {
    ncv_close(PyCapsule_GetPointer(capsule, CONTEXT));
}

PyObject *open_context(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    NcvContext *context = ncv_open(&message_queue);
    if (!context)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(context, CONTEXT, destroy_context);
    if (!capsule)
        ncv_close(context);
    return capsule;
}

static PyObject *read_into(NcvContext *context, const NcvSource *sources, size_t count,
                           const NcvOptions *options, NcvBatch **results) {
    NcvError error;
    PyThreadState *thread = PyEval_SaveThread();
    cancel_on_interrupt(context);
    NcvStatus status = ncv_read(context, sources, count, options, results, &error);
    stop_cancelling();
    PyEval_RestoreThread(thread);
    if (status != NCV_OK)
        return status == NCV_ERROR_CANCELLED ? Py_NewRef(Py_None) : raise_error(&error);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; i < count; i++)
        if (list)
            list = appended(list, wrap_batch(results[i]));
        else
            ncv_batch_release(results[i]);
    return list;
}

PyObject *read_sources(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *items;
    NcvOptions options;
    if (!PyArg_ParseTuple(arguments, "OO!O&", &capsule, &PyTuple_Type, &items, convert_options,
                          &options))
        return NULL;
    NcvContext *context = PyCapsule_GetPointer(capsule, CONTEXT);
    if (!context)
        return NULL;
    size_t count = (size_t)PyTuple_Size(items);
    NcvSource *sources = PyMem_Calloc(count, sizeof *sources);
    NcvBatch **results = PyMem_Calloc(count, sizeof(NcvBatch *));
    bool is_ready = sources && results;
    if (!is_ready)
        PyErr_NoMemory();
    for (size_t i = 0; is_ready && i < count; i++)
        is_ready = convert_source(PyTuple_GetItem(items, (Py_ssize_t)i), &sources[i]);
    PyObject *list = is_ready ? read_into(context, sources, count, &options, results) : NULL;
    PyMem_Free(sources);
    PyMem_Free(results);
    return list;
}
