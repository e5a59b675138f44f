"""Every operator that the manual lists, on examples from ONNX's own tests."""

import re

import numpy as np
import pytest
from command import ROOT
from onnx_examples import examples

TABLE = (ROOT / "docs/models.md").read_text().split("## Operators")[1].split("\n## ")[0]
WITHOUT_EXAMPLE = re.compile("Loop|Sequence[A-Z]|(To|From)Sequence|Erfc")  # see test_loops.py and test_exports.py


@pytest.fixture(scope="module")
def all_examples():
    return list(examples())


@pytest.mark.parametrize(
    "operator", [name for name in re.findall(r"`([A-Z]\w+)`", TABLE) if not WITHOUT_EXAMPLE.search(name)]
)
def test_operator(runner, all_examples, operator):
    cases = [case for case in all_examples if case[0].graph.node[0].op_type == operator]
    assert cases
    for model, inputs, outputs in cases[:: max(len(cases) // 3, 1)]:
        for got, want in zip(runner.outputs(model, inputs), outputs, strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-4, err_msg=model.graph.name, strict=True)
