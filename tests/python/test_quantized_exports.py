"""What ONNX Runtime's quantizer makes of small models, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_dynamic, quantize_static
from small_models import Model

# Without VNNI, ONNX Runtime saturates products of full 8-bit weights. Its Where is quantized only when forced.
OPTIONS = {"reduce_range": True, "extra_options": {"ForceQuantizeNoInputCheck": True}}


class Samples(CalibrationDataReader):
    def __init__(self, model):
        self.left = [model.inputs]

    def get_next(self):
        return self.left.pop() if self.left else None


def classifier():
    nodes = """c = Conv<pads=[1,1,1,1]>(x, w, b) l = LeakyRelu<alpha=0.1>(c) p = GlobalAveragePool(l) s = Sigmoid(p)
               m = Mul(l, s) a = Add(m, c) j = Concat<axis=1>(a, l) h = Where(odd, j, grid)
               v = AveragePool<kernel_shape=[2,2], strides=[2,2]>(h) f = Flatten(v)
               g = Gemm<transB=1>(f, dense, offsets) z = MatMul(g, last) t = Mul(z, small) y = Softmax(t)"""
    constants = {"w": (4, 3, 3, 3), "b": (4,), "dense": (6, 32), "offsets": (6,), "last": (6, 5), "small": 0.02}
    return Model(nodes, {"x": (2, 3, 4, 4)}, outputs="y z", odd=np.arange(4) % 2 == 1, grid=(4, 4), **constants)


def quantized(folder, model, quantize, *arguments, **options):
    del model.proto.opset_import[1:]
    for output in model.proto.graph.output:
        output.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    quantize(model.proto, folder / "quantized.onnx", *arguments, **OPTIONS, **options)
    model.proto = onnx.load(folder / "quantized.onnx")
    return {node.op_type for node in model.proto.graph.node}


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("form", "levels"),
    [
        (QuantFormat.QDQ, QuantType.QInt8),
        (QuantFormat.QDQ, QuantType.QInt16),
        (QuantFormat.QOperator, QuantType.QUInt8),
    ],
)
def test_static(runner, form, levels, per_channel):
    model = classifier()
    options = {"quant_format": form, "activation_type": levels, "per_channel": per_channel}
    used = quantized(runner.folder, model, quantize_static, Samples(model), **options)
    assert form == QuantFormat.QDQ or all(name.startswith(("Q", "Dequantize", "Flatten")) for name in used)
    assert runner.check(model, tolerance=0.01)["crossbars_used"] > 0  # a half may round the other way


def test_operators_on_levels_give_the_scales(runner):
    model = classifier()
    options = {"quant_format": QuantFormat.QOperator, "activation_type": QuantType.QUInt8}
    quantized(runner.folder, model, quantize_static, Samples(model), **options)
    runner.check(model, "--values", "quantized", chip={"precision.activation_bits": 9}, tolerance=0.06)


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic(runner, per_channel):
    model = classifier()
    used = quantized(runner.folder, model, quantize_dynamic, per_channel=per_channel, weight_type=QuantType.QUInt8)
    assert {"DynamicQuantizeLinear", "ConvInteger", "MatMulInteger"} <= used
    assert runner.check(model, tolerance=0.01)["crossbars_used"] > 0


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic_lstm(runner, per_channel):
    nodes = '[layer] y = LSTM<hidden_size=4, direction="bidirectional">(x, w, r, b)'
    model = Model(nodes, {"x": (3, 2, 5)}, w=(2, 16, 5), r=(2, 16, 4), b=(2, 32))
    assert "DynamicQuantizeLSTM" in quantized(runner.folder, model, quantize_dynamic, per_channel=per_channel)
    runner.check(model, tolerance=1e-3)


@pytest.mark.parametrize("constant", [(2, 3), np.zeros((2, 3), np.float32)])
def test_dynamic_levels_of_a_constant(runner, constant):
    nodes = "q, s, z = DynamicQuantizeLinear(k) d = DequantizeLinear(q, s, z) y = Add(x, d)"
    runner.check(Model(nodes, {"x": (2, 3)}, k=constant))


def on_levels(node, shape, **constants):
    levels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    model = Model(f"y = com.microsoft.{node}", {"x": levels}, s=0.1, z=np.uint8(0), **constants)
    model.proto.opset_import.add(domain="com.microsoft", version=1)
    return model


@pytest.mark.parametrize("counts_padding", [0, 1])
def test_an_average_of_levels_beyond_the_padding(runner, counts_padding):
    window = f"kernel_shape=[3,3], strides=[2,2], pads=[0,1,0,1], ceil_mode=1, count_include_pad={counts_padding}"
    runner.check(on_levels(f"QLinearAveragePool<{window}>(x, s, z, s, z)", (1, 2, 4, 4)), tolerance=0.01)


@pytest.mark.parametrize("bias", [700, [[700], [-900]]])
def test_a_bias_is_broadcast_to_the_scales_of_the_columns(runner, bias):
    weights = {"w": np.arange(12, dtype=np.int8).reshape(3, 4), "ws": np.float32([1, 2, 3, 4]), "wz": np.int8([0] * 4)}
    runner.check(on_levels("QGemm(x, s, z, w, ws, wz, b)", (2, 3), b=np.int32(bias), **weights))


@pytest.mark.parametrize("scales", [(4, 2, 1), (3,)])
@pytest.mark.parametrize("operator", ["QuantizeLinear", "DequantizeLinear"])
def test_scales_do_not_enlarge_the_data(runner, operator, scales):
    assert "does not suit data" in runner.refusal(on_levels(f"{operator}(x, many)", (2, 1), many=scales))
