"""Seeded random convolutional networks and chips."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class Network:
    """An ONNX graph under construction. A value is a name with its (channels, height, width)."""

    def __init__(self, rng, shape, batch=1):
        self.rng, self.nodes, self.weights = rng, [], []
        self.input_shape = (batch, *shape)
        self.input = ("x", tuple(shape))

    def weight(self, shape, deviation):
        values = self.rng.standard_normal(shape, dtype=np.float32) * np.float32(deviation)
        return self.constant(values)

    def constant(self, values):
        self.weights.append(numpy_helper.from_array(values, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def node(self, operator, inputs, shape, **attributes):
        name = f"{operator.lower()}{len(self.nodes)}"
        names = [one if isinstance(one, str) else one[0] for one in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name, tuple(shape)

    @staticmethod
    def slide(size, kernel, strides, pads, dilations=(1, 1)):
        return [
            (size[i] + pads[i] + pads[i + 2] - (kernel[i] - 1) * dilations[i] - 1) // strides[i] + 1 for i in (0, 1)
        ]

    def conv(self, x, channels, kernel, strides=(1, 1), pads=None, dilations=(1, 1), group=1, bias=True):
        pads = [k // 2 for k in kernel] * 2 if pads is None else pads
        shape = (channels, x[1][0] // group, *kernel)
        inputs = [x, self.weight(shape, np.sqrt(1.5 / np.prod(shape[1:])))]
        inputs += [self.weight([channels], 0.1)] if bias else []
        size = self.slide(x[1][1:], kernel, strides, pads, dilations)
        return self.node(
            "Conv", inputs, (channels, *size), strides=strides, pads=pads, dilations=dilations, group=group
        )

    def pool(self, operator, x, kernel, strides, pads=(0, 0, 0, 0), **attributes):
        shape = (x[1][0], *self.slide(x[1][1:], kernel, strides, pads))
        return self.node(operator, [x], shape, kernel_shape=kernel, strides=strides, pads=pads, **attributes)

    def unary(self, operator, x):
        return self.node(operator, [x], x[1])

    def concat(self, parts):
        return self.node("Concat", parts, (sum(part[1][0] for part in parts), *parts[0][1][1:]), axis=1)

    def global_pool(self, x):
        return self.node("GlobalAveragePool", [x], (x[1][0], 1, 1))

    def dense(self, x, outputs):
        inputs = int(np.prod(x[1]))
        flat = self.node("Flatten", [x], [inputs])
        weights = [self.weight([outputs, inputs], np.sqrt(1 / inputs)), self.weight([outputs], 0.1)]
        return self.node("Gemm", [flat, *weights], [outputs], transB=1)

    def model(self, *outputs):
        declare = helper.make_tensor_value_info
        graph = helper.make_graph(
            self.nodes,
            "network",
            [declare("x", TensorProto.FLOAT, self.input_shape)],
            [declare(name, TensorProto.FLOAT, (self.input_shape[0], *shape)) for name, shape in outputs],
            self.weights,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_window(rng, size, dilate):
    while True:
        kernel, strides = [pick(rng, 1, 2, 3, 3, 5) for _ in size], [pick(rng, 1, 1, 1, 2, 3) for _ in size]
        dilations = [pick(rng, 1, 1, 2) if dilate else 1 for _ in size]
        pads = [int(rng.integers(k + dilate)) for k in kernel * 2]
        if min(Network.slide(size, kernel, strides, pads, dilations)) >= 1:
            return kernel, strides, pads, dilations


def random_layer(net, values):
    rng, x = net.rng, pick(net.rng, values[-1], values[-1], *values)
    channels, *size = x[1]
    kind = pick(rng, "conv", "conv", "conv", "pool", "activation", "residual", "concat", "norm", "gate", "transpose")
    if kind == "conv":
        group = pick(rng, 1, 1, *[g for g in (2, 3, 4, channels) if channels % g == 0])
        outputs = group * int(rng.integers(1, max(2, 24 // group)))
        return net.conv(x, outputs, *random_window(rng, size, True), group=group, bias=pick(rng, True, False))
    if kind == "pool":
        window = random_window(rng, size, False)[:3]
        if pick(rng, True, False):
            return net.pool("MaxPool", x, *window)
        return net.pool("AveragePool", x, *window, count_include_pad=pick(rng, 0, 1))
    if kind == "residual":
        y = net.conv(net.unary("Relu", net.conv(x, int(rng.integers(1, 16)), (3, 3))), channels, (3, 1))
        return net.unary("Relu", net.node("Add", [x, y], x[1]))
    if kind == "concat":
        return net.concat([*[value for value in values if value[1][1:] == x[1][1:]][-2:], net.conv(x, 3, (1, 1))])
    if kind == "norm":
        variance = net.constant(rng.uniform(0.5, 2, channels).astype(np.float32))
        return net.node("BatchNormalization", [x, *(net.weight([channels], 1) for _ in range(3)), variance], x[1])
    if kind == "gate":
        return net.node("Mul", [x, net.unary("Sigmoid", net.conv(net.global_pool(x), channels, (1, 1)))], x[1])
    if kind == "transpose":
        order = [int(axis) for axis in rng.permutation(3)]
        return net.node("Transpose", [x], [x[1][axis] for axis in order], perm=[0, *(axis + 1 for axis in order)])
    return net.unary(pick(rng, "Relu", "Sigmoid", "Tanh"), x)


def random_network(rng):
    net = Network(rng, [int(rng.integers(1, top)) for top in (20, 24, 24)], batch=pick(rng, 1, 1, 1, 2))
    values = [net.input]
    for _ in range(rng.integers(1, 7)):
        values.append(random_layer(net, values))
    last = values[-1]
    if pick(rng, True, False):
        last = net.dense(last if np.prod(last[1]) < 600 else net.global_pool(last), int(rng.integers(1, 20)))
    return net.model(*dict.fromkeys([last, pick(rng, last, *values[1:])]))


def random_chip(rng):
    """Settings on top of the preset `tiny`. Its crossbars can be rewritten, so that every network fits."""
    return {
        "cores": pick(rng, 1, 2, 4, 9, 16, 40),
        "core.rob_size": pick(rng, 1, 1, 2, 8),
        "core.matrix.crossbars": pick(rng, 8, 32, 64),
        "core.matrix.crossbar.rows": pick(rng, 10, 32, 128),
        "core.matrix.crossbar.columns": pick(rng, 10, 32, 128),
        "core.matrix.crossbar.write_latency_ns": 5,
        "core.local_memory.size": pick(rng, "12KiB", "48KiB", "1MiB"),
        "core.local_memory.read_latency_cycles": pick(rng, 1, 10),
        "global_memory.size": "64MiB",
        "precision.activation_bits": pick(rng, 8, 8, 16),
        "precision.partial_sum_bits": pick(rng, 16, 24, 32),
        "interconnect.topology": pick(rng, "table", "table", "table", "bus", "mesh", "torus"),
    }
