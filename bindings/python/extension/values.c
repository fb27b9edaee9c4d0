#include "gpu_memory.h"

#include <string.h>

PyTypeObject *memory_type;

/* A column's bytes, where the workers wrote them. */
typedef struct {
    PyObject ob_base;
    PyObject *row; /* a capsule, which frees the row when its last column has gone */
    void *data;
    size_t size;
} memory;

static int memory_get_buffer(memory *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, (PyObject *)self, self->data, (Py_ssize_t)self->size, false, flags);
}

static void memory_dealloc(memory *self) {
    Py_XDECREF(self->row);
    free_instance(self);
}

static PyType_Slot slots[] = {{Py_bf_getbuffer, memory_get_buffer}, {Py_tp_dealloc, memory_dealloc}, {0}};

PyType_Spec memory_spec = {"headrace._native.Memory", sizeof(memory), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

static bool is_span(hr_dtype dtype) {
    return dtype == HR_STRING || dtype == HR_BYTES;
}

static size_t bytes_of(const hr_tensor *tensor) {
    return hr_shape_count(&tensor->shape) * hr_dtype_size(tensor->dtype);
}

static PyObject *decode_text(const void *data, size_t size) {
    return PyUnicode_DecodeUTF8(data, (Py_ssize_t)size, "surrogateescape");
}

PyObject *text_of(const char *text) {
    return decode_text(text, strlen(text));
}

PyObject *take_text(char *text) {
    PyObject *result = text ? text_of(text) : Py_NewRef(Py_None);
    hr_free(text);
    return result;
}

void put_in_list(PyObject **list, size_t index, PyObject *item) {
    if (!item || PyList_SetItem(*list, (Py_ssize_t)index, item) != 0) Py_CLEAR(*list);
}

void put_in_dict(PyObject **dict, const char *name, PyObject *item) {
    if (!item || PyDict_SetItemString(*dict, name, item) != 0) Py_CLEAR(*dict);
    Py_XDECREF(item);
}

PyObject *describe_shape(const hr_shape *shape) {
    PyObject *tuple = PyTuple_New(shape->rank);
    for (int axis = 0; tuple && axis < shape->rank; axis++) {
        PyObject *length = PyLong_FromLongLong(shape->dims[axis]);
        if (!length || PyTuple_SetItem(tuple, axis, length) != 0) Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *describe_column(const hr_column *column) {
    return Py_BuildValue("(NiN)", text_of(column->name), column->dtype, describe_shape(&column->shape));
}

static PyObject *list_spans(const hr_tensor *tensor) {
    Py_ssize_t count = (Py_ssize_t)hr_shape_count(&tensor->shape);
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        hr_span span = ((const hr_span *)tensor->data)[i];
        PyObject *item = tensor->dtype == HR_STRING
                             ? decode_text(span.data, span.size)
                             : PyBytes_FromStringAndSize((const char *)span.data, (Py_ssize_t)span.size);
        put_in_list(&list, (size_t)i, item);
    }
    return list;
}

static PyObject *lend_numbers(const hr_tensor *tensor, PyObject *row) {
    memory *self = (memory *)PyType_GenericAlloc(memory_type, 0);
    if (!self) return NULL;
    self->row = Py_NewRef(row);
    self->data = tensor->data;
    self->size = bytes_of(tensor);
    return (PyObject *)self;
}

/* Numbers are copied unless `row` keeps them. */
static PyObject *describe_value(const hr_tensor *tensor, PyObject *row) {
    PyObject *elements;
    if (is_span(tensor->dtype))
        elements = list_spans(tensor);
    else if (row && bytes_of(tensor) > 0)
        elements = lend_numbers(tensor, row);
    else
        elements = PyByteArray_FromStringAndSize(tensor->data, (Py_ssize_t)bytes_of(tensor));
    return elements ? Py_BuildValue("(iNN)", tensor->dtype, describe_shape(&tensor->shape), elements) : NULL;
}

PyObject *copy_of_value(const hr_tensor *tensor) {
    return describe_value(tensor, NULL);
}

static PyObject *describe_gpu_value(const hr_tensor *tensor, PyObject *row, size_t column) {
    return Py_BuildValue("(iNN)", tensor->dtype, describe_shape(&tensor->shape),
                         lend_gpu_memory(row, column));
}

/* After a fork the row's pool may be locked for good, so the child leaves the row alone. */
static void free_row(PyObject *capsule) {
    if ((uintptr_t)PyCapsule_GetContext(capsule) == process_generation())
        hr_row_free(PyCapsule_GetPointer(capsule, NULL));
}

PyObject *values_of_row(hr_row *row, size_t count) {
    PyObject *capsule = PyCapsule_New(row, NULL, free_row);
    if (!capsule) {
        hr_row_free(row);
        return NULL;
    }
    PyCapsule_SetContext(capsule, (void *)(uintptr_t)process_generation()); /* NOLINT(*-no-int-to-ptr) */
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *value = hr_row_is_on_device(row, i) ? describe_gpu_value(hr_row_at(row, i), capsule, i)
                                                      : describe_value(hr_row_at(row, i), capsule);
        put_in_list(&list, i, value);
    }
    Py_DECREF(capsule);
    return list;
}

static int parse_dtype(PyObject *number, void *dtype) {
    long code = PyLong_AsLong(number);
    *(hr_dtype *)dtype = (hr_dtype)code;
    if (code >= HR_BOOL && code <= HR_BYTES) return true;
    if (!PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "there is no type number %ld", code);
    return false;
}

static int parse_shape(PyObject *tuple, void *out) {
    hr_shape *shape = out;
    Py_ssize_t rank = PyTuple_Size(tuple);
    if (rank > HR_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "a value has at most %d axes, not %zd", HR_MAX_RANK, rank);
    *shape = (hr_shape){.rank = (int)rank};
    for (int axis = 0; !PyErr_Occurred() && axis < rank; axis++)
        shape->dims[axis] = PyLong_AsLongLong(PyTuple_GetItem(tuple, axis));
    return !PyErr_Occurred();
}

/* Fills out->data with spans of a list of bytes. Returns what keeps both. */
static PyObject *borrow_spans(PyObject *list, hr_tensor *out, size_t *size) {
    PyObject *items = PyList_AsTuple(list);
    if (!items) return NULL;
    Py_ssize_t count = PyTuple_Size(items);
    *size = (size_t)count * sizeof(hr_span);
    PyObject *room = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(*size + sizeof(hr_span)));
    hr_span *spans = out->data = room ? PyByteArray_AsString(room) : NULL;
    for (Py_ssize_t i = 0; room && i < count; i++) {
        char *data;
        Py_ssize_t length;
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(items, i), &data, &length) == 0)
            spans[i] = (hr_span){(const uint8_t *)data, (size_t)length};
        else
            Py_CLEAR(room);
    }
    return Py_BuildValue("(NN)", items, room);
}

static PyObject *borrow_numbers(PyObject *elements, hr_tensor *out, size_t *size) {
    PyObject *keeper = PyMemoryView_FromObject(elements);
    Py_buffer view;
    if (!keeper || PyObject_GetBuffer(keeper, &view, PyBUF_SIMPLE) != 0) {
        Py_XDECREF(keeper);
        return NULL;
    }
    out->data = view.buf;
    *size = (size_t)view.len;
    PyBuffer_Release(&view);
    return keeper;
}

PyObject *borrow_value(PyObject *value, hr_tensor *out) {
    PyObject *elements;
    if (!PyArg_ParseTuple(value, "O&O&O", parse_dtype, &out->dtype, parse_shape, &out->shape, &elements))
        return NULL;
    size_t size = 0;
    PyObject *keeper =
        is_span(out->dtype) ? borrow_spans(elements, out, &size) : borrow_numbers(elements, out, &size);
    if (!keeper || size == bytes_of(out)) return keeper;
    Py_DECREF(keeper);
    return PyErr_Format(PyExc_ValueError, "the elements do not fill the shape");
}

PyObject *borrow_values(PyObject *values, size_t count, hr_tensor **out) {
    *out = PyMem_Calloc(count + 1, sizeof **out);
    if (!*out) return PyErr_NoMemory();
    PyObject *keepers = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; keepers && i < count; i++) {
        PyObject *value = PyList_GetItem(values, (Py_ssize_t)i);
        put_in_list(&keepers, i, value ? borrow_value(value, &(*out)[i]) : NULL);
    }
    return keepers;
}

void *room_for_list(PyObject *list, size_t element_size, size_t *count) {
    Py_ssize_t length = PyList_Size(list);
    if (length < 0) return NULL;
    *count = (size_t)length;
    void *room = PyMem_Calloc(*count + 1, element_size);
    return room ? room : PyErr_NoMemory();
}

hr_column *parse_columns(PyObject *list, size_t *count) {
    hr_column *columns = room_for_list(list, sizeof *columns, count);
    for (size_t i = 0; columns && i < *count; i++) {
        if (PyArg_ParseTuple(PyList_GetItem(list, (Py_ssize_t)i), "yO&O&", &columns[i].name, parse_dtype,
                             &columns[i].dtype, parse_shape, &columns[i].shape))
            continue;
        PyMem_Free(columns);
        return NULL;
    }
    return columns;
}

const char **parse_texts(PyObject *list, size_t *count) {
    const char **texts = room_for_list(list, sizeof *texts, count);
    for (size_t i = 0; texts && i < *count; i++) {
        if (PyArg_Parse(PyList_GetItem(list, (Py_ssize_t)i), "y", &texts[i])) continue;
        PyMem_Free(texts);
        return NULL;
    }
    return texts;
}
