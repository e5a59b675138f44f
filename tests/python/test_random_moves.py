"""Seeded chains of moves, broadcasts and reductions, which lay data out in ways that no real model does."""

import numpy as np
import pytest
from small_models import Model


class Chain:
    """Each step adds a node that reads the last value, and returns an array of the new shape."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.nodes, self.constants = [], {}
        self.values = [("x", np.zeros(self.rng.integers(1, 5, self.rng.integers(2, 5))))]
        steps = [self.transpose, self.reshape, self.slice, self.concat, self.pad, self.gather, self.expand]
        steps += [self.affine, self.affine, self.mix, self.reduce, self.matmul, self.softmax, self.convolve]
        for index in range(8):
            name, x = self.values[-1]
            text, result = steps[self.rng.integers(len(steps))](name, x, int(self.rng.integers(x.ndim)))
            if result.size <= 600 and result.ndim <= 5:
                self.nodes.append(f"v{index} = {text}")
                self.values.append((f"v{index}", result))

    def model(self):
        nodes = " ".join([*self.nodes, f"y = Identity({self.values[-1][0]})"])
        return Model(nodes, {"x": self.values[0][1].shape}, **self.constants)

    def constant(self, value):
        self.constants[f"k{len(self.constants)}"] = value
        return f"k{len(self.constants) - 1}"

    def transpose(self, name, x, _):
        order = self.rng.permutation(x.ndim).tolist()
        return f"Transpose<perm={order}>({name})", x.transpose(order)

    def reshape(self, name, x, axis):
        shape = [*self.rng.permutation(x.shape[:axis]).astype(int), -1, *[1] * self.rng.integers(2)]
        return f"Reshape({name}, {self.constant(shape)})", x.reshape(shape)

    def slice(self, name, x, axis):
        start, step = self.rng.integers(x.shape[axis]), self.rng.choice([-2, -1, 1, 2])
        bounds = ", ".join(self.constant([number]) for number in (start, step * 1000, axis, step))
        return f"Slice({name}, {bounds})", x.take(np.arange(x.shape[axis])[start::step], axis)

    def concat(self, name, x, axis):
        other = self.rng.choice([name for name, y in self.values if y.shape == x.shape] + [self.constant(x.shape)])
        return f"Concat<axis={axis}>({other}, {name})", np.concatenate([x, x], axis)

    def pad(self, name, x, _):
        pads, mode = self.rng.integers(2, size=(2, x.ndim)), self.rng.choice(["constant", "edge"])
        return f'Pad<mode="{mode}">({name}, {self.constant(pads.ravel())})', np.pad(x, pads.T)

    def gather(self, name, x, axis):
        indices = self.rng.integers(-x.shape[axis], x.shape[axis], 3)
        return f"Gather<axis={axis}>({name}, {self.constant(indices)})", x.take(indices, axis)

    def expand(self, name, x, _):
        shape = [2, *(3 if length == 1 else length for length in x.shape)]
        return f"Expand({name}, {self.constant(shape)})", np.zeros(shape)

    def affine(self, name, x, axis):
        shape = tuple(int(self.rng.choice([1, length])) for length in x.shape[axis:])
        return f"{self.rng.choice(['Add', 'Sub', 'Mul', 'Max'])}({name}, {self.constant(shape)})", x

    def mix(self, name, x, _):
        def suits(y):
            return all(a == b or 1 in (a, b) for a, b in zip(x.shape[::-1], y.shape[::-1], strict=False))

        others = [value for value in self.values if suits(value[1])]
        other, y = others[self.rng.integers(len(others))]
        return f"{self.rng.choice(['Add', 'Mul', 'Min'])}({other}, {name})", x + y

    def reduce(self, name, x, axis):
        axes = sorted({axis, int(self.rng.integers(x.ndim))})
        return f"Reduce{self.rng.choice(['Mean', 'Max'])}<axes={axes}>({name})", x.sum(tuple(axes), keepdims=True)

    def matmul(self, name, x, axis):
        shape = (*x.shape[axis:-2], x.shape[-1], 3)
        return f"MatMul({name}, {self.constant(shape)})", x @ np.zeros(shape)

    def softmax(self, name, x, axis):
        return f"Softmax<axis={axis}>({name})", x

    def convolve(self, name, x, _):
        if x.ndim < 3:
            return f"Relu({name})", x
        weights = self.constant((x.shape[1], x.shape[1], *[3] * (x.ndim - 2)))
        return f'Conv<auto_pad="SAME_UPPER">({name}, {weights})', x


@pytest.mark.parametrize("seed", range(40))
def test_random_chain(runner, seed):
    runner.check(Chain(seed).model())
