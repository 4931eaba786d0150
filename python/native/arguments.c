// Python's values as the library's. The Python half of the module has checked them.
#include "native.h"

int convert_size(PyObject *number, void *size) {
    *(size_t *)size = PyLong_AsSize_t(number);
    return !PyErr_Occurred();
}

int convert_options(PyObject *tuple, void *target) {
    NcvOptions *options = target;
    ncv_default_options(options);
    float *mean = options->mean, *std = options->std;
    int type, layout;
    long long seed;
    if (!PyArg_ParseTuple(tuple, "yyiii(ffff)(ffff)LO&O&", &options->steps, &options->device,
                          &options->channels, &type, &layout, mean, mean + 1, mean + 2, mean + 3,
                          std, std + 1, std + 2, std + 3, &seed, convert_size, &options->threads,
                          convert_size, &options->max_memory))
        return false;
    options->type = (NcvType)type;
    options->layout = (NcvLayout)layout;
    options->seed = seed;
    return true;
}

bool convert_source(PyObject *item, NcvSource *source) {
    PyObject *name, *content;
    char *name_text = NULL, *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(item, "OO", &name, &content) ||
        (name != Py_None && PyBytes_AsStringAndSize(name, &name_text, NULL) < 0) ||
        (content != Py_None && PyBytes_AsStringAndSize(content, &bytes, &size) < 0))
        return false;
    *source = (NcvSource){.name = name_text, .bytes = bytes, .size = (size_t)size};
    return true;
}
