// Dense tensors, and handing them over by DLPack. A consumer may call a deleter on any thread and
// after Python has ended, so no deleter touches Python.
#include "native.h"

#include <dlpack/dlpack.h>
#include <stdatomic.h>

// Debian 12 and Ubuntu 24.04 have a header from before DLPack 1.0, which added this.
#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_IS_COPIED 2
typedef struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
} DLManagedTensorVersioned;
#endif

// DLPack asks for this alignment of the data.
enum {
    ALIGNMENT = 256,
    MAX_DIMENSIONS = 4
};
static const char OURS[] = "ncvtool.tensor", LEGACY[] = "dltensor",
                  VERSIONED[] = "dltensor_versioned";

// Our capsule and each consumer hold a reference.
typedef struct {
    atomic_size_t references;
    DLManagedTensor *managed;
    int64_t strides[MAX_DIMENSIONS];
} Tensor;

static void release(Tensor *tensor) {
    if (--tensor->references == 0) {
        tensor->managed->deleter(tensor->managed);
        free(tensor);
    }
}

static void destroy_ours(PyObject *capsule) {
    release(PyCapsule_GetPointer(capsule, OURS));
}

PyObject *wrap_tensor(DLManagedTensor *managed) {
    Tensor *tensor = malloc(sizeof *tensor);
    if (!tensor) {
        managed->deleter(managed);
        return PyErr_NoMemory();
    }
    *tensor = (Tensor){.references = 1, .managed = managed};
    int64_t stride = 1;
    for (int i = managed->dl_tensor.ndim; i-- > 0; stride *= managed->dl_tensor.shape[i])
        tensor->strides[i] = stride;
    PyObject *capsule = PyCapsule_New(tensor, OURS, destroy_ours);
    if (!capsule)
        release(tensor);
    return capsule;
}

PyObject *describe_tensor(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const Tensor *tensor = PyCapsule_GetPointer(capsule, OURS);
    if (!tensor)
        return NULL;
    const DLTensor *view = &tensor->managed->dl_tensor;
    PyObject *shape = PyList_New(0);
    for (int i = 0; shape && i < view->ndim; i++)
        shape = appended(shape, PyLong_FromLongLong(view->shape[i]));
    return Py_BuildValue("N(ii)(ii)N", shape, view->dtype.code, view->dtype.bits,
                         (int)view->device.device_type, view->device.device_id,
                         PyLong_FromVoidPtr(view->data));
}

static void delete_legacy(DLManagedTensor *managed) {
    release(managed->manager_ctx);
    free(managed);
}

static void delete_versioned(DLManagedTensorVersioned *managed) {
    release(managed->manager_ctx);
    free(managed);
}

// A consumer renames the capsule when it takes the tensor, and then calls the deleter itself.
static void destroy_exported(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, LEGACY))
        delete_legacy(PyCapsule_GetPointer(capsule, LEGACY));
    else if (PyCapsule_IsValid(capsule, VERSIONED))
        delete_versioned(PyCapsule_GetPointer(capsule, VERSIONED));
}

PyObject *export_tensor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *ours;
    int is_versioned, is_copy;
    if (!PyArg_ParseTuple(arguments, "Opp", &ours, &is_versioned, &is_copy))
        return NULL;
    Tensor *tensor = PyCapsule_GetPointer(ours, OURS);
    if (!tensor)
        return NULL;
    union {
        DLManagedTensor legacy;
        DLManagedTensorVersioned versioned;
    } *managed = malloc(sizeof *managed);
    if (!managed)
        return PyErr_NoMemory();
    DLTensor view = tensor->managed->dl_tensor;
    view.strides = tensor->strides;
    if (is_versioned)
        managed->versioned =
            (DLManagedTensorVersioned){.version = {1, 0},
                                       .manager_ctx = tensor,
                                       .deleter = delete_versioned,
                                       .flags = is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0,
                                       .dl_tensor = view};
    else
        managed->legacy = (DLManagedTensor){view, tensor, delete_legacy};
    PyObject *capsule = PyCapsule_New(managed, is_versioned ? VERSIONED : LEGACY, destroy_exported);
    if (capsule)
        tensor->references++;
    else
        free(managed);
    return capsule;
}

PyObject *tensor_to_bytes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const Tensor *tensor = PyCapsule_GetPointer(capsule, OURS);
    if (!tensor)
        return NULL;
    const DLTensor *view = &tensor->managed->dl_tensor;
    Py_ssize_t size = view->shape[0] * tensor->strides[0] * (view->dtype.bits / 8);
    return PyBytes_FromStringAndSize(size ? (const char *)view->data + view->byte_offset : "",
                                     size);
}

typedef struct {
    DLManagedTensor managed;
    int64_t shape[MAX_DIMENSIONS];
    _Alignas(ALIGNMENT) char data[];
} Copy;

static void delete_copy(DLManagedTensor *managed) {
    free(managed);
}

PyObject *tensor_from_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *bytes;
    long long shape[MAX_DIMENSIONS];
    int dimensions;
    DLDataType type = {.lanes = 1};
    if (!PyArg_ParseTuple(arguments, "Si(LLLL)(bb)", &bytes, &dimensions, shape, shape + 1,
                          shape + 2, shape + 3, &type.code, &type.bits))
        return NULL;
    size_t size = (size_t)PyBytes_Size(bytes);
    Copy *copy = aligned_alloc(ALIGNMENT, sizeof *copy + (size / ALIGNMENT + 1) * ALIGNMENT);
    if (!copy)
        return PyErr_NoMemory();
    for (int i = 0; i < MAX_DIMENSIONS; i++)
        copy->shape[i] = shape[i];
    memcpy(copy->data, PyBytes_AsString(bytes), size);
    copy->managed = (DLManagedTensor){.dl_tensor = {.data = copy->data,
                                                    .device = {kDLCPU, 0},
                                                    .ndim = dimensions,
                                                    .dtype = type,
                                                    .shape = copy->shape},
                                      .deleter = delete_copy};
    return wrap_tensor(&copy->managed);
}
