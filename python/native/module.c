// The module's table of functions, and its errors.
#include "native.h"

PyObject *exception_of(const NcvError *error) {
    PyObject *errors = PyImport_ImportModule("ncvtool._errors");
    if (!errors)
        return NULL;
    PyObject *exception = PyObject_CallMethod(
        errors, error->status == NCV_ERROR_USAGE ? "UsageError" : "Error", "NN",
        PyUnicode_DecodeFSDefault(error->cause),
        error->file[0] ? PyUnicode_DecodeFSDefault(error->file) : Py_NewRef(Py_None));
    Py_DECREF(errors);
    return exception;
}

PyObject *raise_error(const NcvError *error) {
    PyObject *exception = exception_of(error);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return PyUnicode_FromString(ncv_version());
}

#define FUNCTION(name, flags)                                                                      \
    { #name, name, flags, NULL }

static PyMethodDef functions[] = {
    FUNCTION(version, METH_NOARGS),       FUNCTION(take_messages, METH_NOARGS),
    FUNCTION(describe_tensor, METH_O),    FUNCTION(export_tensor, METH_VARARGS),
    FUNCTION(tensor_to_bytes, METH_O),    FUNCTION(tensor_from_bytes, METH_VARARGS),
    FUNCTION(batch_tensor, METH_VARARGS), FUNCTION(batch_names, METH_O),
    FUNCTION(batch_fields, METH_O),       FUNCTION(open_context, METH_NOARGS),
    FUNCTION(read_sources, METH_VARARGS), FUNCTION(open_loader, METH_VARARGS),
    FUNCTION(describe_loader, METH_O),    FUNCTION(start_loader, METH_VARARGS),
    FUNCTION(next_batch, METH_VARARGS),   {0},
};

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ncvtool._native",
                                     .m_methods = functions};
    return PyModuleDef_Init(&definition);
}
