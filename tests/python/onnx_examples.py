"""ONNX's own examples of single operators, as models whose inputs after the first are constants."""

import re
import warnings

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

AT_COMPILE_TIME = {"Constant", "ConstantOfShape", "If", "NonZero", "Range"}
TYPES = {"float32", "float64", "bool", "int8", "uint8", "int32", "int64"}
REFUSED_OR_BEYOND_FLOATS = re.compile(
    "training|with_argmax|diagonal$|scatter.*_mean|scan_sum|edge_cases|empty|zero_size|allowzero"
)


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def is_plain(array):
    return isinstance(array, np.ndarray | np.generic) and array.dtype.name in TYPES and array.size <= 10000


def examples():
    """Each as a model, its inputs and its outputs."""
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases()
    for case in cases:
        graph = case.model.graph
        inputs, outputs = ([as_array(value) for value in values] for values in case.data_sets[0])
        if len(graph.node) > 1 or REFUSED_OR_BEYOND_FLOATS.search(case.name):
            continue
        if not all(map(is_plain, inputs + outputs)) or not all(array.size for array in inputs[:1] + outputs):
            continue
        case.model.opset_import[0].version = max(case.model.opset_import[0].version, 7)
        varying = 0 if graph.node[0].op_type in AT_COMPILE_TIME else 1
        for value, array in zip(graph.input[varying:], inputs[varying:], strict=True):
            graph.initializer.append(numpy_helper.from_array(np.asarray(array), value.name))
        graph.input.append(onnx.helper.make_tensor_value_info("unused", onnx.TensorProto.FLOAT, [1]))
        yield case.model, [*inputs[:varying], np.float32([0])], outputs
