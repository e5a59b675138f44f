"""Small ONNX models from text, run by the command and by ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from command import refusal, result, settings
from onnx import helper, numpy_helper

CHIP = {"cores": 9, "core.matrix.crossbars": 64}


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def as_array(value, seed):
    """A tuple is the shape of random floats, a list holds integers, and a float is itself."""
    if isinstance(value, tuple):
        return normal(*value, seed=seed)
    return np.float32(value) if isinstance(value, float) else np.asarray(value)


class Model:
    """Nodes in ONNX's text syntax, with inputs and constants by name, as `as_array` reads them."""

    def __init__(self, nodes, inputs, opset=17, outputs="y", functions="", **constants):
        self.inputs = {name: as_array(value, seed) for seed, (name, value) in enumerate(inputs.items())}
        header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]>'
        self.proto = onnx.parser.parse_model(f"{header} net () => () {{ {nodes} }} {functions}")
        graph = self.proto.graph
        for name, array in self.inputs.items():
            graph.input.append(
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            )
        for seed, (name, value) in enumerate(constants.items(), 100):
            graph.initializer.append(numpy_helper.from_array(np.asarray(as_array(value, seed)), name))
        for name in outputs.split():
            graph.output.add(name=name)

    def name_axes(self, **names):
        """`batch=0` makes axis 0 of every input symbolic."""
        for value in self.proto.graph.input:
            for name, axis in names.items():
                value.type.tensor_type.shape.dim[axis].dim_param = name
        return self

    def expected(self):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self.proto.SerializeToString(), options).run(None, self.inputs)


class Runner:
    """Keeps a test's files in one folder."""

    def __init__(self, folder):
        self.folder = folder
        self.report = {}

    def saved(self, name, array):
        np.save(self.folder / f"{name}.npy", array)
        return self.folder / f"{name}.npy"

    def command(self, proto, *options, chip=None):
        onnx.save(proto, self.folder / "model.onnx")
        return ["run", self.folder / "model.onnx", "--arch", "tiny", *settings(CHIP | (chip or {})), *options]

    def outputs(self, proto, inputs, *options, chip=None):
        given = [part for index, array in enumerate(inputs) for part in ("--input", self.saved(f"x{index}", array))]
        files = [self.folder / f"y{index}.npy" for index in range(len(proto.graph.output))]
        taken = [part for file in files for part in ("--output", file)]
        self.report = result(*self.command(proto, *given, *taken, *options, chip=chip))
        assert self.report["verdict"] == "holds"
        return [np.load(file) for file in files]

    def check(self, model, *options, chip=None, tolerance=1e-4):
        """Asserts ONNX Runtime's values, and returns the report."""
        outputs = self.outputs(model.proto, model.inputs.values(), *options, chip=chip)
        for got, want in zip(outputs, model.expected(), strict=True):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * max(np.abs(want).max(), 1e-3))
        return self.report

    def refusal(self, model, *options):
        return refusal(*self.command(model.proto, *options))
