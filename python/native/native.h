// What the files of the module ncvtool._native share. ../ncvtool/_native.pyi describes its
// functions.
#pragma once

#include <Python.h>
#include <stdlib.h>
#include <string.h>

#include "api/ncv.h"

// module.c

// Raises the error as an ncvtool.Error, and returns NULL.
PyObject *raise_error(const NcvError *error);
// Returns the error as an ncvtool.Error.
PyObject *exception_of(const NcvError *error);

// messages.c

extern const NcvLog message_queue;
PyObject *take_messages(PyObject *module, PyObject *unused);

// interrupt.c

// Python only notes a Ctrl-C, and acts on it when C code returns. Between these two calls, it also
// cancels the context. The second tells whether it has. They do nothing outside the main thread.
void cancel_on_interrupt(NcvContext *context);
bool stop_cancelling(void);

// arguments.c

// These two suit the format O& of PyArg_ParseTuple. The options point into the object.
int convert_options(PyObject *tuple, void *target);
int convert_size(PyObject *number, void *size);
// `item` is a tuple of a name as bytes and a file's content, of which either may be None.
bool convert_source(PyObject *item, NcvSource *source);

// tensor.c

// The capsule takes over the tensor, also if this fails.
PyObject *wrap_tensor(struct DLManagedTensor *managed);
PyObject *describe_tensor(PyObject *module, PyObject *capsule);
PyObject *export_tensor(PyObject *module, PyObject *arguments);
PyObject *tensor_to_bytes(PyObject *module, PyObject *capsule);
PyObject *tensor_from_bytes(PyObject *module, PyObject *arguments);

// batch.c

// The capsule takes over the reference, also if this fails.
PyObject *wrap_batch(NcvBatch *batch);
PyObject *batch_tensor(PyObject *module, PyObject *arguments);
PyObject *batch_names(PyObject *module, PyObject *capsule);
PyObject *batch_fields(PyObject *module, PyObject *capsule);

// read.c

PyObject *open_context(PyObject *module, PyObject *unused);
PyObject *read_sources(PyObject *module, PyObject *arguments);

// loader.c

PyObject *open_loader(PyObject *module, PyObject *arguments);
PyObject *describe_loader(PyObject *module, PyObject *capsule);
PyObject *start_loader(PyObject *module, PyObject *arguments);
PyObject *next_batch(PyObject *module, PyObject *arguments);

// Appends `item` and gives up the reference to it. Either may be NULL after an error. If this
// fails, it releases the list and returns NULL.
static inline PyObject *appended(PyObject *list, PyObject *item) {
    if (!list || !item || PyList_Append(list, item) < 0)
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}
