"""Prints docs/operator-coverage.md: MindSpore's layers and operators beside those of the given `headrace`."""

import json
import subprocess
import sys

from mindspore_coverage import without_marks

# By group: the kind of thing that it holds here, and MindSpore's names in an early release.
LAYERS = {
    "Layers": (
        "layer",
        """Softmax LogSoftmax ReLU ReLU6 HSwish HSigmoid LeakyReLU Tanh GELU Sigmoid PReLU Dropout Flatten
        Dense ClipByNorm Norm OneHot SequentialCell CellList Conv2d Conv2dTranspose Embedding ImageGradients
        SSIM PSNR LSTM GlobalBatchNorm BatchNorm1d BatchNorm2d GroupNorm LayerNorm MaxPool2d AvgPool2d""",
    ),
    "Losses": ("loss", "L1Loss MSELoss SmoothL1Loss SoftmaxCrossEntropyWithLogits SoftmaxCrossEntropyExpand"),
    "Optimizers": (
        "optimizer",
        "Adam AdamWeightDecay AdamWeightDecayDynamicLR Lamb LARS Momentum Optimizer RMSProp SGD",
    ),
    "Wrappers": (
        "layer",
        """Cell WithLossCell WithGradCell TrainOneStepCell DataWrapper GetNextSingleOp WithEvalCell
        ParameterUpdate DistributedGradReducer DynamicLossScaleUpdateCell FixedLossScaleUpdateCell
        TrainOneStepWithLossScaleCell""",
    ),
}

OPERATORS = {
    "Networks": (
        "operator",
        """Flatten Softmax Acosh FloorMod Elu MirrorPad Unpack Pack L2Loss CTCLoss LogSoftmax Softplus ReLU
        ReLUV2 ReLU6 HSwish HSigmoid Sigmoid Tanh BatchNorm Conv2D DepthwiseConv2dNative
        DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter MaxPoolWithArgmax MaxPool
        AvgPool Conv2DBackpropInput BiasAdd TopK SoftmaxCrossEntropyWithLogits
        SparseSoftmaxCrossEntropyWithLogits ApplyMomentum ApplyRMSProp SmoothL1Loss SGD LayerNorm
        L2Normalize DropoutGenMask DropoutDoMask ResizeBilinear OneHot Gelu GetNext PReLU LSTM
        SigmoidCrossEntropyWithLogits Pad ROIAlign Adam BinaryCrossEntropy LARSUpdate""",
    ),
    "Mathematics": (
        "operator",
        """TensorAdd AssignAdd AssignSub ReduceMean ReduceSum ReduceAll ReduceMax ReduceMin ReduceProd
        CumProd MatMul BatchMatMul CumSum AddN Neg Sub Mul Square SquareSumAll Rsqrt Sqrt Reciprocal Pow Exp
        Log Log1p Minimum Maximum RealDiv Div FloorDiv Floor Equal EqualCount NotEqual Greater GreaterEqual
        Less Atan2 LessEqual LogicalNot LogicalAnd LogicalOr NPUAllocFloatStatus NPUGetFloatStatus
        NPUClearFloatStatus FloatStatus Cos Acos Erf Erfc Sin NMSWithMask Abs Sign Round""",
    ),
    "Arrays": (
        "operator",
        """ExpandDims DType SameTypeShape Cast IsSubClass IsInstance Reshape Shape Squeeze Transpose
        GatherV2 Split Rank TruncatedNormal Size Fill OnesLike ZerosLike TupleToArray ScalarToArray
        ScalarToTensor InvertPermutation Argmax Argmin ArgMaxWithValue ArgMinWithValue Tile
        UnsortedSegmentSum UnsortedSegmentMin Concat Slice Select StridedSlice Diag DiagPart Eye ScatterNd
        ResizeNearestNeighbor GatherNd ApplyFtrl ScatterNdUpdate ScatterUpdate SpaceToDepth DepthToSpace
        SpaceToBatch BatchToSpace IsFinite""",
    ),
    "Collectives": ("operator", "ReduceOp AllReduce AllGather ReduceScatter Broadcast"),
    "Control": ("operator", "ControlDepend GeSwitch Merge"),
    "Debugging": (
        "operator",
        "ScalarSummary ImageSummary TensorSummary HistogramSummary InsertGradientOf Print",
    ),
    "Others": (
        "operator",
        """Assign BoundingBoxEncode BoundingBoxDecode CheckValid IOU MakeRefKey RandomChoiceWithMask
        ScalarCast""",
    ),
}

# Ours, where it is not MindSpore's name with underscores. After a space come the parameters to set.
RENAMED = {
    "SequentialCell": "sequential",
    "BatchNorm1d": "batch_norm",
    "BatchNorm2d": "batch_norm",
    "SoftmaxCrossEntropyWithLogits": "softmax_cross_entropy",
    "SoftmaxCrossEntropyExpand": "softmax_cross_entropy",
    "SparseSoftmaxCrossEntropyWithLogits": "softmax_cross_entropy",
    "MirrorPad": "pad mode",
    "DepthwiseConv2dNative": "conv2d groups",
    "DepthwiseConv2dNativeBackpropInput": "conv2d_backprop_input groups",
    "DepthwiseConv2dNativeBackpropFilter": "conv2d_backprop_filter groups",
    "MaxPoolWithArgmax": "max_pool2d_with_argmax",
    "MaxPool": "max_pool2d",
    "AvgPool": "avg_pool2d",
    "ApplyMomentum": "momentum",
    "ApplyRMSProp": "rms_prop",
    "ApplyFtrl": "ftrl",
    "LARSUpdate": "lars",
    "TensorAdd": "add",
    "BatchMatMul": "matmul",
    "RealDiv": "div",
    "GatherV2": "gather",
    "SpaceToDepth": "space_to_depth blocks_first",
    "DepthToSpace": "depth_to_space blocks_first",
}

# What is no single layer or operator here: the names, what serves instead, and a test that shows it.
MECHANISMS = [
    (
        "Cell",
        "`hr.nn.Module`",
        "bindings/python/test_nn.py::test_steps_agree_eager_and_compiled_through_changes_of_mode",
    ),
    (
        "CellList",
        "`hr.nn.ModuleList`",
        "bindings/python/test_nn.py::test_names",
    ),
    (
        "WithLossCell TrainOneStepCell Optimizer",
        "`hr.Model` and `hr_train()` compile the `layers`, `loss` and `optimizer` into one step",
        "train/test_train.py::test_it_learns_and_saves_what_it_learnt",
    ),
    (
        "GlobalBatchNorm DistributedGradReducer",
        "under mpirun, `batch_norm` takes the statistics of all ranks, and the trainer sums their gradients",
        "train/test_ranks.py::test_fifty_steps_with_batch_norm_dropout_and_a_sharded_layer",
    ),
    (
        "ReduceOp",
        "`all_reduce` with `reduction`",
        "ops/test_collectives.py::test_values_and_gradients_on_three_ranks",
    ),
    (
        "WithEvalCell",
        "a recipe's `eval_pipeline` and `metrics`",
        "train/test_recipes.py::test_the_metrics_of_classes",
    ),
    (
        "DataWrapper GetNextSingleOp GetNext",
        "each step reads a batch of the recipe's `pipeline` from its queue",
        "train/test_train.py::test_every_sample_counts_once_though_the_last_batch_is_smaller",
    ),
    (
        "AdamWeightDecayDynamicLR",
        "`adam_weight_decay` under a `schedule`, such as `polynomial`",
        "train/test_train.py::test_the_schedule_spans_the_epochs",
    ),
    (
        """DynamicLossScaleUpdateCell TrainOneStepWithLossScaleCell NPUAllocFloatStatus NPUGetFloatStatus
        NPUClearFloatStatus""",
        "a recipe's `loss_scaling` finds a step that overflows, skips it and lowers the scale",
        "train/test_recipes.py::test_steps_that_overflow_float16_are_skipped_until_the_scale_fits",
    ),
    (
        "FixedLossScaleUpdateCell",
        "`loss_scaling` with a fixed `loss_scale`",
        "train/test_recipes.py::test_a_fixed_loss_scale_stays_and_changes_no_weight",
    ),
    (
        "WithGradCell",
        "`hr.grad`, `hr_graph_gradients()`",
        "ops/test_operators.py::test_gradients_match_finite_differences",
    ),
    (
        "ParameterUpdate MakeRefKey ControlDepend",
        "`assign` on an `hr.Variable`; updates and reads keep the order that they were written in",
        "engine/graph/test_passes.py::test_no_pass_moves_a_read_past_an_update",
    ),
    (
        "GeSwitch Merge",
        "`hr.cond`, `hr.while_loop`; `hr_graph_cond()`, `hr_graph_loop()`",
        "engine/graph/test_control.py::test_branches_and_loops_nest",
    ),
    (
        "InsertGradientOf",
        "`hr.gradient_hook`, `hr_graph_hook()`",
        "engine/graph/test_control.py::test_a_hook_changes_the_gradient_and_not_the_value",
    ),
    (
        "ScalarSummary ImageSummary TensorSummary HistogramSummary",
        "`hr.Summary`, and `hr_summary_scalar()` with its kin; inside a graph, call them from `hr.tap`",
        "bindings/python/test_summary.py::test_values_are_recorded_from_inside_a_graph",
    ),
    (
        "Print",
        "`hr.tap` and `hr_graph_tap()` give a value to your function",
        "engine/graph/test_control.py::test_taps_run_once_and_in_order",
    ),
    (
        "DType Shape Rank Size SameTypeShape IsSubClass IsInstance",
        "`hr.Tensor.dtype`, `hr.Tensor.ndim`, `hr.Tensor.size` and the shape are known while a graph is "
        "built; `hr_graph_peek()` in C",
        "ops/test_arrays.py::test_types_and_shapes_are_known_while_a_graph_is_built",
    ),
    (
        "TupleToArray ScalarToArray ScalarToTensor ScalarCast",
        "`hr.Tensor` takes numbers, tuples and a type; `hr_graph_constant()` in C",
        "ops/test_arrays.py::test_numbers_and_tuples_become_constants",
    ),
    (
        "ReLUV2",
        "`relu`, and `greater` for the mask; the gradient reads the result, so no packed mask is kept",
        "ops/test_operators.py::test_every_kernel_gives_the_reference_values_and_gradients",
    ),
]

MECHANISM_NAMES = {name for names, _, _ in MECHANISMS for name in names.split()}

Groups = dict[str, tuple[str, str]]
Names = dict[str, list[str]]  # ours, by kind


def ours_for(name: str, described: list[str]) -> str | None:
    wanted, *params = RENAMED.get(name, name).split()
    own = next((own for own in described if without_marks(own) == without_marks(wanted)), None)
    return own and " with ".join(f"`{word}`" for word in [own, *params])


def section(title: str, groups: Groups, described: Names) -> str:
    rows, total, absent = [], 0, 0
    for group, (kind, names) in groups.items():
        found = {name: ours_for(name, described[kind]) for name in names.split()}
        covered = ", ".join(f"{name} {own}" for name, own in found.items() if own)
        otherwise = [name for name, own in found.items() if not own and name in MECHANISM_NAMES]
        missing = [name for name, own in found.items() if not own and name not in MECHANISM_NAMES]
        rows.append(f"| {group} | {covered} | {', '.join(otherwise)} | {', '.join(missing)} |")
        total, absent = total + len(found), absent + len(missing)
    heading = [f"## {title}", "", f"{total - absent} of {total} are covered.", ""]
    return "\n".join(
        [*heading, "| Group | Covered | By a mechanism | Not covered |", "|---|---|---|---|", *rows]
    )


def mechanisms() -> str:
    rows = ["## Mechanisms", "", "| MindSpore | Here | Shown by |", "|---|---|---|"]
    for names, ours, test in MECHANISMS:
        path, function = test.split("::")
        rows.append(f"| {', '.join(names.split())} | {ours} | [{function}](../tests/{path}) |")
    return "\n".join(rows)


OPENING = """# Coverage of MindSpore's layers and operators

The names are those of an early MindSpore release, each followed by ours. Where PyTorch and MindSpore
differ in defaults or layouts, ours are PyTorch's:
see [operators](operators.md), and the [reference](reference.md) for layers.
`scripts/operator_coverage.py build/headrace` writes this page."""


def page(command: str) -> str:
    described: Names = {}
    for entry in json.loads(subprocess.check_output([command, "help", "--json"])):
        described.setdefault(entry["kind"], []).append(entry["name"])
    layers = section("Layers, losses, optimizers and wrappers", LAYERS, described)
    return "\n\n".join([OPENING, layers, section("Operators", OPERATORS, described), mechanisms()])


if __name__ == "__main__":
    print(page(sys.argv[1]))
