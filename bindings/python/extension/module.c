#include "summary.h"
#include "trainer.h"
#include "weights.h"

void free_instance(void *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF((PyObject *)type);
}

static PyObject *module_describe(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    char *json;
    hr_error err;
    hr_status status = hr_describe(NULL, &json, &err);
    return status == HR_OK ? take_text(json) : raise_failure(status, &err);
}

static PyObject *module_version(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return text_of(hr_version());
}

static PyObject *module_group(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    int rank, size;
    hr_error err;
    hr_status status = hr_group_join(&rank, &size, &err);
    return status == HR_OK ? Py_BuildValue("(ii)", rank, size) : raise_failure(status, &err);
}

static PyObject *module_set_limits(PyObject *module, PyObject *args) {
    (void)module;
    hr_arg *limits;
    if (!PyArg_ParseTuple(args, "O&", parse_arguments, &limits)) return NULL;
    hr_error err;
    hr_status status = hr_set_limits(limits, &err);
    free_arguments(limits);
    return none_or_failure(status, &err);
}

static PyMethodDef functions[] = {
    METHOD(module, set_limits, METH_VARARGS),      METHOD(module, group, METH_NOARGS),
    METHOD(module, describe, METH_NOARGS),         METHOD(module, version, METH_NOARGS),
    METHOD(module, train, METH_VARARGS),           METHOD(module, read_weights, METH_VARARGS),
    METHOD(module, fill_weights, METH_VARARGS),    METHOD(module, save_weights, METH_VARARGS),
    {"begin_exit", begin_exit, METH_NOARGS, NULL}, {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "headrace._native", .m_size = -1,
                                 .m_methods = functions};

/* The reference in *out is kept for the life of the process. */
static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **out) {
    *out = (PyTypeObject *)PyType_FromSpec(spec);
    return *out && PyModule_AddType(module, *out) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyTypeObject *plan_type, *summary_type;
    PyObject *module = PyModule_Create(&definition);
    if (!module) return NULL;
    watch_forks();
    if (add_type(module, &session_spec, &session_type) && add_type(module, &memory_spec, &memory_type) &&
        add_type(module, &pipeline_spec, &pipeline_type) &&
        add_type(module, &iterator_spec, &iterator_type) && add_type(module, &device_spec, &device_type) &&
        add_type(module, &graph_spec, &graph_type) && add_type(module, &plan_spec, &plan_type) &&
        add_type(module, &net_spec, &net_type) && add_type(module, &optimizer_spec, &optimizer_type) &&
        add_type(module, &summary_spec, &summary_type))
        return module;
    Py_DECREF(module);
    return NULL;
}
