#include "symbols/exceptions.h"

#include "base/elf_object.h"
#include "symbols/python.h"

#include <stdio.h>

/* PyMethodDef, of the stable ABI. */
struct python_method {
    const char *name;
    void *(*function)(void *self, void *unused);
    int flags;
    const char *doc;
};
enum { PYTHON_METH_NOARGS = 4 };

static struct {
    int (*Py_IsInitialized)(void);
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int state);
    void *(*PyImport_ImportModule)(const char *name);
    void *(*PyCFunction_NewEx)(struct python_method *method, void *self, void *module);
    void *(*PyObject_CallMethod)(void *object, const char *name, const char *format, ...);
    void *(*PySys_GetObject)(const char *name);
    void *(*Py_BuildValue)(const char *format, ...);
    const char *(*PyExceptionClass_Name)(void *type);
    int (*PyType_IsSubtype)(void *type, void *base);
    void (*PyErr_GetExcInfo)(void **type, void **value, void **traceback);
    void (*PyErr_Fetch)(void **type, void **value, void **traceback);
    void (*PyErr_Restore)(void *type, void *value, void *traceback);
    void (*Py_DecRef)(void *object);
    void *PyType_Type;
    void *(*PyObject_Type)(void *object);
} api;
static bool has_api;
static char uncaught[64]; /* the class of the exception that has ended the script */

#define FIND(name) (*(void **)&api.name = elf_find_symbol(#name))

/* `type` may be NULL, None, or whatever the program has put into sys.last_type. */
static void name_class(void *type, char *name, size_t size)
{
    void *metaclass = type ? api.PyObject_Type(type) : NULL;
    if (metaclass && api.PyType_IsSubtype(metaclass, api.PyType_Type))
        snprintf(name, size, "%s", api.PyExceptionClass_Name(type));
    api.Py_DecRef(metaclass);
}

static void *note_uncaught(void *self, void *unused)
{
    (void)self, (void)unused;
    name_class(api.PySys_GetObject("last_type"), uncaught, sizeof uncaught);
    return api.Py_BuildValue("");
}

void exceptions_watch(const void *caller)
{
    static struct python_method method = {"mpiguard", note_uncaught, .flags = PYTHON_METH_NOARGS};
    has_api = python_is_caller(caller) && FIND(Py_IsInitialized) && FIND(PyGILState_Ensure) &&
              FIND(PyGILState_Release) && FIND(PyImport_ImportModule) && FIND(PyCFunction_NewEx) &&
              FIND(PyObject_CallMethod) && FIND(PySys_GetObject) && FIND(Py_BuildValue) &&
              FIND(PyExceptionClass_Name) && FIND(PyType_IsSubtype) && FIND(PyErr_GetExcInfo) &&
              FIND(PyErr_Fetch) && FIND(PyErr_Restore) && FIND(Py_DecRef) && FIND(PyType_Type) &&
              FIND(PyObject_Type);
    if (!has_api)
        return;
    int lock_state = api.PyGILState_Ensure();
    void *error[3];
    api.PyErr_Fetch(&error[0], &error[1], &error[2]);
    void *module = api.PyImport_ImportModule("atexit");
    void *function = module ? api.PyCFunction_NewEx(&method, NULL, NULL) : NULL;
    if (function)
        api.Py_DecRef(api.PyObject_CallMethod(module, "register", "O", function));
    api.Py_DecRef(function);
    api.Py_DecRef(module);
    api.PyErr_Restore(error[0], error[1], error[2]);
    api.PyGILState_Release(lock_state);
}

static bool describe_python(char *text, size_t size)
{
    char name[sizeof uncaught] = "";
    if (api.Py_IsInitialized()) {
        int lock_state = api.PyGILState_Ensure();
        void *handled[3];
        api.PyErr_GetExcInfo(&handled[0], &handled[1], &handled[2]);
        name_class(handled[0], name, sizeof name);
        name_class(*name ? NULL : api.PySys_GetObject("last_type"), uncaught, sizeof uncaught);
        for (int i = 0; i < 3; i++)
            api.Py_DecRef(handled[i]);
        api.PyGILState_Release(lock_state);
    }
    snprintf(text, size,
             *name ? "while a Python exception (%s) propagates or is handled"
                   : "after an uncaught Python exception (%s)",
             *name ? name : uncaught);
    return *name || *uncaught;
}

bool exceptions_describe(const void *caller, char *text, size_t size)
{
    if (has_api && (python_is_caller(caller) || !api.Py_IsInitialized()))
        return describe_python(text, size);
    /* As the Itanium C++ ABI lays it out. */
    const struct {
        void *caught;
        unsigned uncaught_count;
    } * (*get_state)(void) = elf_find_symbol("__cxa_get_globals"),
        *state = get_state ? get_state() : NULL;
    if (!state || !(state->caught || state->uncaught_count))
        return false;
    snprintf(text, size, "while a C++ exception %s",
             state->uncaught_count ? "unwinds the stack" : "is being handled");
    return true;
}
