"""Small ONNX files, written by ONNX's own package."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def port(name, shape, dtype="float32"):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def node(op, inputs, outputs, **attributes):
    return helper.make_node(op, inputs.split(), outputs.split(), **attributes)


def model_of(nodes, inputs, outputs, weights=None, opset=17):
    tensors = [numpy_helper.from_array(np.asarray(value), name) for name, value in (weights or {}).items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def saved(model, path):
    path.write_bytes(model.SerializeToString())
    return path


WEIGHT = np.float32([[1, 2, 3], [-1, 0, 1]])


def linear(batch="batch"):
    """relu(x @ WEIGHT)"""
    nodes = [node("MatMul", "x w", "product"), node("Relu", "product", "y")]
    return model_of(nodes, [port("x", [batch, 2])], [port("y", [batch, 3])], {"w": WEIGHT})


def with_external_weight(location, **entries):
    model = linear()
    weight = model.graph.initializer[0]
    weight.ClearField("raw_data")
    weight.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        weight.external_data.add(key=key, value=str(value))
    return model
