/* MindSpore's operators for tuples, arithmetic and shapes. */
#include "engine/graph/formats/mindir/importer.h"
#include "engine/graph/formats/onnx_types.h"

static void first_input(hr_ms_call *c) {
    c->result = c->inputs[0];
}

static void make_tuple(hr_ms_call *c) {
    c->result = (hr_ms_value){.is_tuple = true, .items = (hr_ms_value *)c->inputs, .count = c->input_count};
}

/* A result that the translation of its operator could not make is declined here, where it is first wanted. */
static void tuple_item(hr_ms_call *c) {
    int64_t index = hr_ms_int(c, "index", 0), count = (int64_t)c->inputs[0].count;
    hr_ms_require(c, index >= -count && index < count);
    if (c->is_declined) return;
    const hr_ms_value *item = &c->inputs[0].items[index < 0 ? index + count : index];
    hr_ms_require(c, item->name || item->is_number || item->is_tuple);
    if (!c->is_declined) c->result = *item;
}

static void unary(hr_ms_call *c) {
    hr_ms_give(c, 0, HR_MS_PLAIN(c, c->translation->onnx, hr_ms_tensor(c, "x")));
}

static const char *cast_to(hr_ms_call *c, const char *x, hr_dtype from, hr_dtype to) {
    return from == to ? x
                      : HR_MS_EMIT(c, "Cast", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("to", hr_onnx_of_dtype(to))), x);
}

/* MindSpore divides integers into floats, and ONNX does not. */
static void binary(hr_ms_call *c) {
    hr_dtype result = hr_ms_result_type(c, 0).dtype;
    hr_ms_require(c, hr_ms_number(c, "alpha", 1) == 1 &&
                         (result == HR_BOOL || result == c->inputs[0].type.dtype));
    hr_ms_require(c, strcmp(c->translation->onnx, "Div") != 0 || hr_dtype_is_float(result));
    hr_ms_give(c, 0, HR_MS_PLAIN(c, c->translation->onnx, hr_ms_tensor(c, "x"), hr_ms_tensor(c, "y")));
}

static void square(hr_ms_call *c) {
    hr_ms_give(c, 0, HR_MS_PLAIN(c, "Mul", hr_ms_tensor(c, "x"), hr_ms_tensor(c, "x")));
}

static void reciprocal_root(hr_ms_call *c) {
    hr_ms_give(c, 0, HR_MS_PLAIN(c, "Reciprocal", HR_MS_PLAIN(c, "Sqrt", hr_ms_tensor(c, "x"))));
}

static void choose(hr_ms_call *c) {
    hr_ms_require(c, hr_ms_argument(c, "x")->name && hr_ms_argument(c, "y")->name);
    hr_ms_give(
        c, 0,
        HR_MS_PLAIN(c, "Where", hr_ms_tensor(c, "condition"), hr_ms_tensor(c, "x"), hr_ms_tensor(c, "y")));
}

static void cast(hr_ms_call *c) {
    hr_ms_require(c, c->inputs[0].name && c->result.type.shape.rank >= 0);
    hr_ms_give(c, 0, cast_to(c, hr_ms_tensor(c, "x"), c->inputs[0].type.dtype, c->result.type.dtype));
}

/* For any operator that only changes the shape, since the file has the new one. */
static const char *in_result_shape(hr_ms_call *c, const char *op, const char *x) {
    const hr_shape *shape = &c->result.type.shape;
    int free_axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        free_axes += shape->dims[axis] < 0 ? 1 : shape->dims[axis] == 0 ? 2 : 0;
    hr_ms_require(c, shape->rank >= 0 && free_axes <= (strcmp(op, "Reshape") == 0));
    return c->is_declined ? "" : HR_MS_PLAIN(c, op, x, hr_ms_emit_ints(c, shape->dims, (size_t)shape->rank));
}

static void reshape(hr_ms_call *c) {
    hr_ms_give(c, 0, in_result_shape(c, c->translation->onnx, hr_ms_tensor(c, "x")));
}

static void transpose(hr_ms_call *c) {
    hr_int_list given = hr_ms_ints(c, "perm");
    int64_t perm[HR_MAX_RANK], count = (int64_t)HR_MIN(given.count, HR_MAX_RANK);
    for (int64_t i = 0; i < count; i++) perm[i] = given.values[i] + (given.values[i] < 0 ? count : 0);
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, "Transpose", HR_ATTRIBUTES(HR_INTS_ATTRIBUTE("perm", perm, (size_t)count)),
                          hr_ms_tensor(c, "x")));
}

/* Concat, or Stack. */
static void join(hr_ms_call *c) {
    const hr_ms_value *tuple = &c->inputs[0];
    int64_t axis = hr_ms_int(c, "axis", 0);
    const char **parts = hr_arena_array(&c->importer->scratch, tuple->count, sizeof *parts);
    hr_ms_require(c, parts && tuple->count > 0);
    for (size_t i = 0; parts && i < tuple->count; i++) {
        parts[i] = hr_ms_as_tensor(c, &tuple->items[i]);
        if (c->translation->onnx)
            parts[i] = HR_MS_PLAIN(c, c->translation->onnx, parts[i], HR_MS_INTS(c, axis));
    }
    if (!c->is_declined)
        hr_ms_give(c, 0,
                   hr_ms_emit(c, "Concat", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", axis)),
                              (hr_text_list){parts, tuple->count}));
}

static void split(hr_ms_call *c) {
    const char **parts = hr_arena_array(&c->importer->scratch, c->result.count, sizeof *parts);
    hr_ms_require(c, parts && c->result.count > 0);
    if (!parts || c->is_declined) return;
    hr_ms_emit_all(c, "Split", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", hr_ms_int(c, "axis", 0))),
                   (hr_text_list)HR_NAMES(hr_ms_tensor(c, "x")), parts, c->result.count);
    for (size_t i = 0; i < c->result.count; i++) hr_ms_give(c, i, parts[i]);
}

static void strided_slice(hr_ms_call *c) {
    hr_int_list begin = hr_ms_ints(c, "begin"), end = hr_ms_ints(c, "end"), steps = hr_ms_ints(c, "strides");
    int64_t open_begins = hr_ms_int(c, "begin_mask", 0), open_ends = hr_ms_int(c, "end_mask", 0);
    int64_t dropped = hr_ms_int(c, "shrink_axis_mask", 0);
    hr_ms_require(c, !hr_ms_int(c, "ellipsis_mask", 0) && !hr_ms_int(c, "new_axis_mask", 0));
    hr_ms_require(c, begin.count <= HR_MAX_RANK && end.count == begin.count && steps.count == begin.count);
    if (c->is_declined) return;
    int64_t starts[HR_MAX_RANK], stops[HR_MAX_RANK], strides[HR_MAX_RANK], axes[HR_MAX_RANK];
    for (size_t i = 0; i < begin.count; i++) {
        bool is_dropped = dropped >> i & 1, is_forward = is_dropped || steps.values[i] > 0;
        axes[i] = (int64_t)i;
        strides[i] = is_dropped ? 1 : steps.values[i];
        starts[i] = !is_dropped && open_begins >> i & 1 ? (is_forward ? 0 : -1) : begin.values[i];
        stops[i] = open_ends >> i & 1 ? (is_forward ? INT64_MAX : -INT64_MAX) : end.values[i];
        if (is_dropped) stops[i] = starts[i] == -1 || starts[i] == INT64_MAX ? INT64_MAX : starts[i] + 1;
    }
    const char *part =
        HR_MS_PLAIN(c, "Slice", hr_ms_tensor(c, "x"), hr_ms_emit_ints(c, starts, begin.count),
                    hr_ms_emit_ints(c, stops, begin.count), hr_ms_emit_ints(c, axes, begin.count),
                    hr_ms_emit_ints(c, strides, begin.count));
    hr_ms_give(c, 0, dropped ? in_result_shape(c, "Reshape", part) : part);
}

static void gather(hr_ms_call *c) {
    hr_ms_require(c, hr_ms_int(c, "batch_dims", 0) == 0 && hr_ms_argument(c, "indices")->name);
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, "Gather", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", hr_ms_int(c, "axis", 0))),
                          hr_ms_tensor(c, "x"), hr_ms_tensor(c, "indices")));
}

static void pad(hr_ms_call *c) {
    hr_int_list pairs = hr_ms_ints(c, "paddings");
    size_t rank = (size_t)hr_ms_shape(c, "x").rank;
    hr_ms_require(c, pairs.count == 2 * rank);
    if (c->is_declined) return;
    int64_t pads[2 * HR_MAX_RANK];
    for (size_t i = 0; i < pairs.count; i++) pads[i / 2 + i % 2 * rank] = pairs.values[i];
    hr_ms_give(c, 0, HR_MS_PLAIN(c, "Pad", hr_ms_tensor(c, "x"), hr_ms_emit_ints(c, pads, pairs.count)));
}

static const char *reduced(hr_ms_call *c, const char *op) {
    hr_int_list axes = hr_ms_ints(c, "axis");
    const hr_attribute attributes[] = {HR_INT_ATTRIBUTE("keepdims", hr_ms_int(c, "keep_dims", 0)),
                                       HR_INTS_ATTRIBUTE("axes", axes.values, axes.count)};
    const char *x = hr_ms_tensor(c, "x");
    hr_ms_require(c, axes.count || !hr_ms_int(c, "skip_mode", 0));
    if (axes.count && strcmp(op, "ReduceSum") == 0)
        return HR_MS_EMIT(c, op, ((hr_attributes){attributes, 1}), x,
                          hr_ms_emit_ints(c, axes.values, axes.count));
    return HR_MS_EMIT(c, op, ((hr_attributes){attributes, axes.count ? 2 : 1}), x);
}

static void reduce(hr_ms_call *c) {
    hr_ms_require(c, c->result.type.dtype == c->inputs[0].type.dtype);
    hr_ms_give(c, 0, reduced(c, c->translation->onnx));
}

/* The place of the largest, and in a pair also its value. */
static void largest(hr_ms_call *c) {
    const char *place = HR_MS_EMIT(c, "ArgMax",
                                   HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", hr_ms_int(c, "axis", -1)),
                                                 HR_INT_ATTRIBUTE("keepdims", hr_ms_int(c, "keep_dims", 0))),
                                   hr_ms_tensor(c, "x"));
    hr_ms_give(c, 0, cast_to(c, place, HR_I64, hr_ms_result_type(c, 0).dtype));
    if (c->result.is_tuple) hr_ms_give(c, 1, reduced(c, "ReduceMax"));
}

/* clang-format off */
#define UNARY(name, onnx) {name, unary, "x ", onnx}
#define BINARY(name, onnx) {name, binary, "x y alpha ", onnx}

const hr_ms_translation hr_ms_array_translations[] = {
    {"Load", first_input, "", NULL}, {"Depend", first_input, "", NULL}, {"UpdateState", first_input, "", NULL},
    {"Identity", first_input, "", NULL}, {"StopGradient", first_input, "", NULL}, {"Contiguous", first_input, "", NULL},
    {"MakeTuple", make_tuple, "", NULL}, {"make_list", make_tuple, "", NULL},
    {"TupleGetItem", tuple_item, "x index ", NULL}, {"tuple_getitem", tuple_item, "x index ", NULL},
    UNARY("ReLU", "Relu"), UNARY("Sigmoid", "Sigmoid"), UNARY("Tanh", "Tanh"), UNARY("HSwish", "HardSwish"),
    UNARY("Softplus", "Softplus"), UNARY("Erf", "Erf"), UNARY("Exp", "Exp"), UNARY("Log", "Log"),
    UNARY("Sqrt", "Sqrt"), UNARY("Neg", "Neg"), UNARY("Abs", "Abs"), UNARY("Sin", "Sin"), UNARY("Cos", "Cos"),
    UNARY("Floor", "Floor"), UNARY("Reciprocal", "Reciprocal"), UNARY("LogicalNot", "Not"),
    BINARY("Add", "Add"), BINARY("TensorAdd", "Add"), BINARY("AddExt", "Add"), BINARY("AddScalar", "Add"),
    BINARY("Sub", "Sub"), BINARY("SubExt", "Sub"), BINARY("SubScalar", "Sub"),
    BINARY("Mul", "Mul"), BINARY("Muls", "Mul"), BINARY("Div", "Div"), BINARY("Divs", "Div"), BINARY("RealDiv", "Div"),
    BINARY("Pow", "Pow"), BINARY("PowTensorScalar", "Pow"), BINARY("Maximum", "Max"), BINARY("Minimum", "Min"),
    BINARY("Equal", "Equal"), BINARY("Less", "Less"), BINARY("LessEqual", "LessOrEqual"),
    BINARY("Greater", "Greater"), BINARY("GreaterEqual", "GreaterOrEqual"),
    BINARY("LogicalAnd", "And"), BINARY("LogicalOr", "Or"), BINARY("MatMulExt", "MatMul"),
    {"Square", square, "x ", NULL}, {"Rsqrt", reciprocal_root, "x ", NULL},
    {"Select", choose, "condition x y ", NULL}, {"Cast", cast, "x ", NULL},
    {"Reshape", reshape, "x ", "Reshape"}, {"Flatten", reshape, "x ", "Reshape"}, {"FlattenExt", reshape, "x ", "Reshape"},
    {"ExpandDims", reshape, "x ", "Reshape"}, {"Squeeze", reshape, "x ", "Reshape"}, {"BroadcastTo", reshape, "x ", "Expand"},
    {"Transpose", transpose, "x perm ", NULL},
    {"Concat", join, "x axis ", NULL}, {"Stack", join, "x axis ", "Unsqueeze"}, {"StackExt", join, "x axis ", "Unsqueeze"},
    {"Split", split, "x axis ", NULL},
    {"StridedSlice", strided_slice, "x begin end strides begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask ", NULL},
    {"Gather", gather, "x indices axis batch_dims ", NULL}, {"Pad", pad, "x ", NULL},
    {"ReduceMean", reduce, "x axis keep_dims ", "ReduceMean"}, {"MeanExt", reduce, "x axis keep_dims ", "ReduceMean"},
    {"ReduceSum", reduce, "x axis keep_dims skip_mode ", "ReduceSum"}, {"SumExt", reduce, "x axis keep_dims ", "ReduceSum"},
    {"ReduceMax", reduce, "x axis keep_dims ", "ReduceMax"}, {"ReduceMin", reduce, "x axis keep_dims ", "ReduceMin"},
    {"Argmax", largest, "x axis ", NULL}, {"ArgMaxWithValue", largest, "x axis keep_dims ", NULL},
    {0},
};
/* clang-format on */
