// A batch as a capsule, whose parts become Python's objects only when they are asked for.
#include "native.h"

static const char BATCH[] = "ncvtool.batch";

static void destroy_batch(PyObject *capsule) {
    ncv_batch_release(PyCapsule_GetPointer(capsule, BATCH));
}

PyObject *wrap_batch(NcvBatch *batch) {
    PyObject *capsule = PyCapsule_New(batch, BATCH, destroy_batch);
    if (!capsule)
        ncv_batch_release(batch);
    return capsule;
}

PyObject *batch_tensor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    int part;
    if (!PyArg_ParseTuple(arguments, "Oi", &capsule, &part))
        return NULL;
    NcvBatch *batch = PyCapsule_GetPointer(capsule, BATCH);
    if (!batch)
        return NULL;
    if (!ncv_batch_has(batch, (NcvPart)part))
        Py_RETURN_NONE;
    struct DLManagedTensor *tensor = ncv_batch_tensor(batch, (NcvPart)part);
    return tensor ? wrap_tensor(tensor) : PyErr_NoMemory();
}

static PyObject *for_each_sample(PyObject *capsule, PyObject *(*make)(const NcvBatch *, size_t)) {
    const NcvBatch *batch = PyCapsule_GetPointer(capsule, BATCH);
    PyObject *list = batch ? PyList_New(0) : NULL;
    for (size_t sample = 0; list && sample < ncv_batch_size(batch); sample++)
        list = appended(list, make(batch, sample));
    return list;
}

static PyObject *name_of(const NcvBatch *batch, size_t sample) {
    return PyUnicode_DecodeFSDefault(ncv_batch_name(batch, sample));
}

PyObject *batch_names(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return for_each_sample(capsule, name_of);
}

static PyObject *fields_of(const NcvBatch *batch, size_t sample) {
    size_t count;
    const NcvField *fields = ncv_batch_fields(batch, sample, &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        list = appended(list, Py_BuildValue("NN", PyUnicode_DecodeFSDefault(fields[i].name),
                                            PyBytes_FromStringAndSize(fields[i].bytes,
                                                                      (Py_ssize_t)fields[i].size)));
    return list;
}

PyObject *batch_fields(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const NcvBatch *batch = PyCapsule_GetPointer(capsule, BATCH);
    if (batch && !ncv_batch_fields(batch, 0, &(size_t){0}))
        Py_RETURN_NONE;
    return batch ? for_each_sample(capsule, fields_of) : NULL;
}
