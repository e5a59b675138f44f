#!/usr/bin/env python3
"""Full-size image classifiers with seeded weights, for the demo and the benchmarks.

usage: networks.py NAME FILE.onnx
"""

import sys
from pathlib import Path

import numpy as np
import onnx

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
from random_networks import Network


class Classifier(Network):
    def __init__(self, side=224):
        super().__init__(np.random.default_rng(1), (3, side, side))

    def unit(self, x, channels, kernel, stride=1, activation="Relu", **options):
        y = self.conv(x, channels, (kernel, kernel), (stride, stride), **options)
        if activation == "Relu6":
            return self.node("Clip", [y, self.constant(np.float32(0)), self.constant(np.float32(6))], y[1])
        return self.unary(activation, y) if activation else y

    def shrink(self, x):
        return self.pool("MaxPool", x, (3, 3), (2, 2), (1, 1, 1, 1))

    def stem(self):
        return self.shrink(self.unit(self.input, 64, 7, 2))

    def norm(self, x):
        ones = self.constant(np.ones(x[1][0], np.float32))
        shifts = [self.weight([x[1][0]], 0.1) for _ in range(2)]
        return self.unary("Relu", self.node("BatchNormalization", [x, ones, *shifts, ones], x[1]))

    def classify(self, x):
        return self.model(self.dense(self.global_pool(x), 1000))


def resnet(blocks, bottleneck):
    net = Classifier()
    x = net.stem()
    for level, count in enumerate(blocks):
        for block in range(count):
            width, stride = 64 << level, 2 if level and not block else 1
            if bottleneck:
                y = net.unit(net.unit(net.unit(x, width, 1), width, 3, stride), 4 * width, 1, activation=None)
            else:
                y = net.unit(net.unit(x, width, 3, stride), width, 3, activation=None)
            skip = x if x[1] == y[1] else net.unit(x, y[1][0], 1, stride, activation=None)
            x = net.unary("Relu", net.node("Add", [y, skip], y[1]))
    return net.classify(x)


def vgg16():
    net = Classifier()
    x = net.input
    for channels, count in (64, 2), (128, 2), (256, 3), (512, 3), (512, 3):
        for _ in range(count):
            x = net.unit(x, channels, 3)
        x = net.pool("MaxPool", x, (2, 2), (2, 2))
    for _ in range(2):
        x = net.unary("Relu", net.dense(x, 4096))
    return net.model(net.dense(x, 1000))


def mobilenet_v2():
    net = Classifier()
    x = net.unit(net.input, 32, 3, 2, "Relu6")
    levels = (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)
    for expansion, channels, count, stride in levels:
        for block in range(count):
            y = x if expansion == 1 else net.unit(x, expansion * x[1][0], 1, 1, "Relu6")
            y = net.unit(y, y[1][0], 3, 1 if block else stride, "Relu6", group=y[1][0])
            y = net.unit(y, channels, 1, activation=None)
            x = net.node("Add", [x, y], y[1]) if block else y
    return net.classify(net.unit(x, 1280, 1, 1, "Relu6"))


def densenet121():
    net = Classifier()
    x = net.stem()
    for level, count in enumerate((6, 12, 24, 16)):
        if level:
            x = net.pool("AveragePool", net.unit(net.norm(x), x[1][0] // 2, 1, activation=None), (2, 2), (2, 2))
        for _ in range(count):
            x = net.concat([x, net.unit(net.unit(net.norm(x), 128, 1), 32, 3, activation=None)])
    return net.classify(net.norm(x))


def inception_v1():
    net = Classifier()
    x = net.shrink(net.unit(net.unit(net.stem(), 64, 1), 192, 3))
    modules = [
        *((64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64), None, (192, 96, 208, 16, 48, 64)),
        *((160, 112, 224, 24, 64, 64), (128, 128, 256, 24, 64, 64), (112, 144, 288, 32, 64, 64)),
        *((256, 160, 320, 32, 128, 128), None, (256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)),
    ]
    for module in modules:
        if module is None:
            x = net.shrink(x)
            continue
        one, before_three, three, before_five, five, pooled = module
        branches = [net.unit(x, one, 1), net.unit(net.unit(x, before_three, 1), three, 3)]
        branches.append(net.unit(net.unit(x, before_five, 1), five, 5))
        branches.append(net.unit(net.pool("MaxPool", x, (3, 3), (1, 1), (1, 1, 1, 1)), pooled, 1))
        x = net.concat(branches)
    return net.classify(x)


NETWORKS = {
    "resnet18": lambda: resnet((2, 2, 2, 2), False),
    "resnet34": lambda: resnet((3, 4, 6, 3), False),
    "resnet50": lambda: resnet((3, 4, 6, 3), True),
    "vgg16": vgg16,
    "mobilenet_v2": mobilenet_v2,
    "densenet121": densenet121,
    "inception_v1": inception_v1,
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in NETWORKS:
        sys.exit(f"{__doc__}\nnames: {', '.join(NETWORKS)}")
    onnx.save(NETWORKS[sys.argv[1]](), sys.argv[2])
