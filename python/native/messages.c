// The library's warnings wait here until Python asks for them. Its threads must not take the GIL,
// and a lock could be held at a fork, so the queue has none.
#include "native.h"

#include <stdatomic.h>

typedef struct Message {
    struct Message *earlier;
    NcvLogLevel level;
    char text[];
} Message;

static _Atomic(Message *) latest;

static void queue_message(void *Py_UNUSED(user), NcvLogLevel level, const char *file,
                          const char *text) {
    size_t size = (file ? strlen(file) + 2 : 0) + strlen(text) + 1;
    Message *message = malloc(sizeof *message + size);
    if (!message)
        return;
    message->level = level;
    snprintf(message->text, size, "%s%s%s", file ? file : "", file ? ": " : "", text);
    message->earlier = latest;
    while (!atomic_compare_exchange_weak(&latest, &message->earlier, message))
        ;
}

const NcvLog message_queue = {.write = queue_message, .level = NCV_LOG_NOTICE};

PyObject *take_messages(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    PyObject *list = PyList_New(0);
    for (Message *message = atomic_exchange(&latest, NULL), *earlier; message; message = earlier) {
        earlier = message->earlier;
        if (list)
            list = appended(list, Py_BuildValue("iN", (int)message->level,
                                                PyUnicode_DecodeFSDefault(message->text)));
        free(message);
    }
    return list;
}
