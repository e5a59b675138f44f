"""Every operator that the manual lists, on examples from ONNX's own tests."""

import re
import warnings
from collections import defaultdict

import numpy as np
import onnx
import pytest
from command import ROOT
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

TABLE = (ROOT / "docs/models.md").read_text().split("## Operators")[1].split("\n## ")[0]
OPERATORS = sorted(
    {name for row in re.findall(r"^\|[^|]+\|([^|]+)\|", TABLE, re.M) for name in re.findall(r"`(\w+)`", row)}
)
CONSTANT_FIRST_INPUT = {"Constant", "ConstantOfShape", "If", "NonZero", "Range"}
TYPES = {"float32", "float64", "bool", "int8", "uint8", "int32", "int64"}
REFUSED_OR_BEYOND_FLOATS = re.compile("training|with_argmax|diagonal|scatternd_|edge_cases|empty|zero_size|allowzero")


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def is_plain(array):
    return isinstance(array, np.ndarray | np.generic) and array.dtype.name in TYPES and array.size <= 10000


@pytest.fixture(scope="module")
def examples():
    found = defaultdict(list)
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases()
    for case in cases:
        inputs, outputs = ([as_array(value) for value in values] for values in case.data_sets[0])
        is_single = len(case.model.graph.node) == 1 and not REFUSED_OR_BEYOND_FLOATS.search(case.name)
        if is_single and all(map(is_plain, inputs + outputs)) and all(array.size for array in inputs[:1] + outputs):
            case.model.opset_import[0].version = max(case.model.opset_import[0].version, 7)
            found[case.model.graph.node[0].op_type].append((case.model, inputs, outputs))
    return found


@pytest.mark.parametrize("operator", OPERATORS)
def test_operator(runner, examples, operator):
    cases = examples[operator]
    assert cases
    for model, inputs, outputs in cases[:: max(len(cases) // 3, 1)]:
        varying = 0 if operator in CONSTANT_FIRST_INPUT else 1
        for value, array in zip(model.graph.input[varying:], inputs[varying:], strict=True):
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), value.name))
        model.graph.input.append(onnx.helper.make_tensor_value_info("unused", onnx.TensorProto.FLOAT, [1]))
        for got, want in zip(runner.outputs(model, [*inputs[:varying], np.float32([0])]), outputs, strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-4, err_msg=model.graph.name, strict=True)
