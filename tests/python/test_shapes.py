"""Shapes that break other tools, against ONNX Runtime."""

import math

import numpy as np
import pytest
from small_models import Model, normal


def crossbars(rows, columns, count=64):
    keys = {"crossbar.rows": rows, "crossbar.columns": columns, "crossbars": count, "dac.count": rows, "adc.count": 1}
    return {f"core.matrix.{key}": value for key, value in keys.items()}


def test_padded_convolution_on_a_map_smaller_than_its_kernel(runner):
    report = runner.check(Model("y = Conv<pads=[1,1,1,1]>(x, w)", {"x": (1, 3, 2, 2)}, w=(4, 3, 3, 3)))
    assert report["interval_ns"] > 0


@pytest.mark.parametrize("rows", [1, 255, 256, 257, 1152])
def test_gemm_rows_around_the_crossbar_size(runner, rows):
    model = Model("y = Gemm(x, w, b)", {"x": (1, rows)}, w=(rows, 128), b=(128,))  # 128 weights fill 256 columns
    report = runner.check(model, chip=crossbars(256, 256) | {"cores": 1})
    assert report["crossbars_used"] == math.ceil(rows / 256)


def test_tiny_gemm_on_huge_crossbars(runner):
    runner.check(Model("y = Gemm(x, w)", {"x": (1, 4)}, w=(4, 3)), chip=crossbars(512, 1024))


def test_wide_convolution_on_tiny_crossbars(runner):
    runner.check(Model("y = Conv(x, w)", {"x": (1, 32, 5, 5)}, w=(32, 32, 3, 3)), chip=crossbars(10, 10))


def test_height_and_width_are_not_swapped(runner):
    runner.check(Model("y = Conv<strides=[2,1]>(x, w)", {"x": (1, 2, 5, 9)}, w=(3, 2, 1, 3)))


def test_padding_never_wins_a_max_pool(runner):
    runner.check(Model("y = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)", {"x": -1 - np.abs(normal(1, 2, 4, 4))}))


@pytest.mark.parametrize("pool", ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1, "])
@pytest.mark.parametrize(
    "window",
    [
        "kernel_shape=[2,2], strides=[2,2], pads=[1,1,1,1], ceil_mode=1",  # the last would start in the padding
        "kernel_shape=[3,2], strides=[3,2], ceil_mode=1",
        'kernel_shape=[2,4], auto_pad="SAME_UPPER"',
        'kernel_shape=[2,4], strides=[2,2], auto_pad="SAME_LOWER"',
    ],
)
def test_pool_windows(runner, pool, window):
    runner.check(Model(f"y = {pool}{window}>(x)", {"x": (1, 3, 5, 7)}, opset=22))


@pytest.mark.parametrize("padding", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_automatic_padding_with_an_even_kernel(runner, padding):
    runner.check(Model(f'y = Conv<auto_pad="{padding}", strides=[1,2]>(x, w)', {"x": (1, 2, 5, 7)}, w=(3, 2, 2, 4)))


@pytest.mark.parametrize(
    ("nodes", "outputs"),
    [
        ("y = Relu(x)", "y"),
        ("y = Identity(x)", "y"),
        ("r = Relu(x) y = Conv(r, a)", "y"),
        ("p = Conv(x, a) q = Conv(x, b) r = Conv(x, c) y = Concat<axis=1>(p, q, r)", "y"),
        ("y = Conv(x, c) z = Conv(y, a)", "y z"),
    ],
)
def test_unusual_graphs(runner, nodes, outputs):
    runner.check(Model(nodes, {"x": (1, 3, 4, 5)}, outputs=outputs, a=(1, 3, 1, 1), b=(2, 3, 1, 1), c=(3, 3, 1, 1)))


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("seed", range(12))
def test_random_convolutions_in_one_two_and_three_dimensions(runner, op, seed):
    rng = np.random.default_rng(seed)
    axes, groups = 1 + seed % 3, int(rng.integers(1, 4))
    kernel, strides, dilations = (rng.integers(1, high, axes).tolist() for high in (4, 4, 3))
    window = f"group={groups}, strides={strides}, dilations={dilations}, pads={rng.integers(0, 2, 2 * axes).tolist()}"
    weights = (3 * groups, 2, *kernel) if op == "Conv" else (2 * groups, 3, *kernel)
    image = (1 + seed % 2, 2 * groups, *rng.integers(5, 7, axes).tolist())
    runner.check(Model(f"y = {op}<{window}>(x, w, b)", {"x": image}, w=weights, b=(3 * groups,)))


def test_flatten_reorders_the_weights_and_not_the_image(runner):
    nodes = "c = Conv(x, w) f = Flatten(c) y = Gemm<transB=1>(f, m)"
    runner.check(Model(nodes, {"x": (2, 3, 4, 5)}, w=(6, 3, 3, 3), m=(7, 36)), "--dump", runner.folder / "dump")
    (graph,) = (runner.folder / "dump").glob("*graph*")
    assert "conv(" in graph.read_text() and "view" not in graph.read_text()


@pytest.mark.parametrize(
    "reader", ["Conv(p, w)", "MaxPool<kernel_shape=[2,2]>(p)", "AveragePool<kernel_shape=[2,2], pads=[1,0,0,1]>(p)"]
)
@pytest.mark.parametrize("source", ["Relu", "Neg"])
def test_pad_before_a_window(runner, source, reader):
    nodes = f"s = {source}(x) p = Pad(s, pads) y = {reader}"
    runner.check(Model(nodes, {"x": (1, 2, 4, 5)}, pads=[0, 0, 3, 1, 0, 0, 0, 2], w=(3, 2, 2, 2)))


@pytest.mark.parametrize("outputs", ["y", "y c", "y n"])
def test_scales_and_shifts_fold_only_where_nothing_else_reads(runner, outputs):
    nodes = """c = Conv(x, w) n = BatchNormalization(c, g, b, m, v) s = Mul(n, k) t = Sub(s, k)
               r = Relu(t) u = BatchNormalization(r, g, b, m, v) d = Div(u, k) e = Add(d, k) y = Conv(e, w)"""
    constants = {"w": (4, 4, 1, 1), "g": (4,), "b": (4,), "m": (4,), "v": normal(4) ** 2, "k": (4, 1, 1)}
    runner.check(Model(nodes, {"x": (1, 4, 3, 3)}, outputs=outputs, **constants))
