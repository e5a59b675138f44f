"""Models as exporters write them, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from command import call, refusal, result
from onnx import helper
from small_models import Model, normal


def convolution():
    return Model("c = Conv(x, w) y = Relu(c)", {"x": (1, 3, 6, 5)}, w=(4, 3, 3, 3))


def test_symbolic_batch_is_bound_to_one_and_said_so(runner):
    model = convolution().name_axes(N=0)
    runner.check(model)
    assert "'N' is bound to 1" in call(*runner.command(model.proto)).stderr


def test_other_symbolic_axes_need_dim(runner):
    model = convolution().name_axes(height=2, width=3)
    assert "--dim height=N --dim width=N" in runner.refusal(model)
    assert "height, width" in runner.refusal(model, "--dim", "hieght=6")
    runner.check(model, "--dim", "height=6", "--dim", "width=5")


def test_a_leading_sequence_axis_is_not_taken_for_a_batch(runner):
    assert "--dim seq_len=N" in runner.refusal(Model("y = Relu(x)", {"x": (4, 1, 3)}).name_axes(seq_len=0))


@pytest.mark.parametrize("length", [0, -1])
def test_an_axis_without_a_length_is_never_read_as_empty(runner, length):
    model = convolution()
    model.proto.graph.input[0].type.tensor_type.shape.dim[2].dim_value = length
    assert "--dim x.2=N" in runner.refusal(model)


class TestExternalData:
    @pytest.fixture
    def command(self, runner):
        (runner.folder / "net").mkdir()
        path = runner.folder / "net/model.onnx"
        onnx.save(convolution().proto, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
        return ["run", path, "--arch", "tiny"]

    @pytest.fixture
    def data(self, runner):
        return ["--input", runner.saved("x", convolution().inputs["x"]), "--output", runner.folder / "y.npy"]

    def test_is_read_relative_to_the_model(self, runner, command, data):
        assert call("run", "net/model.onnx", *command[2:], *data, cwd=runner.folder).returncode == 0
        np.testing.assert_allclose(np.load(data[-1]), convolution().expected()[0], atol=1e-5)

    def test_is_part_of_the_hash(self, command):
        before = result(*command)["model_hash"]
        command[1].with_name("weights.bin").write_bytes(normal(4 * 27).tobytes())
        assert result(*command)["model_hash"] != before

    @pytest.mark.parametrize("way", ["relative", "absolute", "link"])
    def test_outside_the_folder_is_refused(self, runner, command, way):
        inside = command[1].with_name("weights.bin")
        outside = inside.rename(runner.folder / "weights.bin")
        inside.symlink_to(outside)
        model = onnx.load(command[1], load_external_data=False)
        locations = {"relative": "../weights.bin", "absolute": str(outside), "link": "weights.bin"}
        model.graph.initializer[0].external_data[0].value = locations[way]
        command[1].write_bytes(model.SerializeToString())
        assert "outside the model's folder" in refusal(*command)

    def test_missing_is_timed_alike_but_gives_no_values(self, command, data):
        whole = result(*command)
        command[1].with_name("weights.bin").unlink()
        assert result(*command)["interval_ns"] == whole["interval_ns"]
        assert "without its weights" in refusal(*command, *data)

    def test_cut_short_is_refused(self, command):
        command[1].with_name("weights.bin").write_bytes(b"1234")
        assert "needs 432 bytes" in refusal(*command)


@pytest.mark.parametrize(
    "nodes",
    [
        "k = Constant<value=float[2,2]{1,2,3,4}>() y = MatMul(x, k)",
        "k = ConstantOfShape<value=float[1]{0.5}>(shape) y = MatMul(x, k)",
        "k = Identity(w) y = MatMul(x, k)",
        "a = MatMul(x, w) b = Mul(a, three) y = MatMul(b, w)",
        "k = Cast<to=1>(half) y = MatMul(x, k)",
    ],
)
def test_weights_of_every_origin_go_on_crossbars(runner, nodes):
    model = Model(nodes, {"x": (3, 2)}, w=(2, 2), shape=[2, 2], three=3.0, half=normal(2, 2).astype(np.float16))
    assert runner.check(model)["crossbars_used"] > 0


def test_a_weight_that_is_also_listed_as_an_input(runner):
    model = convolution()
    model.proto.graph.input.append(helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, (4, 3, 3, 3)))
    assert runner.check(model)["crossbars_used"] > 0


def test_a_model_in_float16(runner):
    image, weights = normal(1, 2, 4, 4).astype(np.float16), normal(3, 2, 3, 3).astype(np.float16)
    runner.check(Model("y = Conv(x, w)", {"x": image}, w=weights), tolerance=2e-3)


@pytest.mark.parametrize(
    ("opset", "nodes"),
    [
        (17, "y = ReduceMean<axes=[1,2]>(x)"),
        (18, "y = ReduceMean<keepdims=0>(x, one_two)"),
        (18, "y = ReduceMean<noop_with_empty_axes=1>(x)"),
        (11, "y = Softmax(x)"),
        (11, "y = Softmax<axis=2>(x)"),
        (13, "y = Softmax<axis=1>(x)"),
        (7, "y = Clip<min=-0.5, max=0.25>(x)"),
        (13, 'y = Clip(x, "", half)'),
        (7, "y = Pad<pads=[0,0,1,2,0,0,2,-1], value=1.5>(x)"),
        (13, 'y = Pad<mode="reflect">(x, pads)'),
        (18, 'y = Pad(x, one_two, "", last)'),
        (11, "a, y = Split<axis=1, split=[1,2]>(x)"),
        (13, "a, y = Split<axis=1>(x, one_two)"),
        (18, "a, y = Split<axis=3, num_outputs=2>(x)"),
        (9, "y = Slice<starts=[1], ends=[100], axes=[2]>(x)"),
        (13, "y = Slice(x, last, lowest, last, last)"),
        (7, 'y = Upsample<mode="linear", scales=[1.0,1.0,2.0,2.0]>(x)'),
        (10, "y = Resize(x, scales)"),
        (13, 'y = Resize<mode="linear">(x, "", scales)'),
        (13, "s = Shape(x) n = Gather(s, first) t = Concat<axis=0>(n, last) y = Reshape(x, t)"),
        (14, "y = Reshape<allowzero=0>(x, keep_first)"),
        (14, "e = Slice(x, first, first) z = Reshape<allowzero=1>(e, empty) y = Concat<axis=1>(x, z)"),
        (13, 'y = Conv(x, w, "")'),
        (13, "y, mask = Dropout(x)"),
    ],
)
def test_each_opsets_meaning(runner, opset, nodes):
    constants = {"one_two": [1, 2], "half": 0.5, "pads": [0, 0, 1, 2, 0, 0, 2, 1], "first": [0], "last": [-1]}
    constants |= {"lowest": [-(2**63)], "keep_first": [0, -1], "empty": [2, 0, 4, 5], "w": (2, 3, 2, 2)}
    runner.check(Model(nodes, {"x": (2, 3, 4, 5)}, opset, scales=np.float32([1, 1, 1.5, 0.6]), **constants))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("zero_point", ["", ", zero"])
def test_quantize_pairs_per_channel_on_square_weights(runner, axis, zero_point):
    nodes = f"""q = QuantizeLinear(x, step) d = DequantizeLinear(q, step)
                k = QuantizeLinear<axis={axis}>(w, steps{zero_point})
                v = DequantizeLinear<axis={axis}>(k, steps{zero_point}) y = MatMul(d, v)"""
    steps = np.float32([0.002, 0.01, 0.1, 0.5])
    runner.check(Model(nodes, {"x": (3, 4)}, step=0.004, steps=steps, w=(4, 4), zero=np.int8([0, 5, -5, 9])))


@pytest.mark.parametrize("names", [("", ""), ("same", "same"), ('卷积 "1"', "<b>é\n\\")])
def test_node_names_stay_text(runner, names):
    model = convolution()
    expected = model.expected()
    model.expected = lambda: expected  # ONNX Runtime refuses repeated names
    for node, name in zip(model.proto.graph.node, names, strict=True):
        node.name = name
    reported = [layer["name"] for layer in runner.check(model)["layers"]]
    assert reported[:2] == [names[0] or "c", names[1] or "y"]


def test_unknown_operators_are_all_listed(runner):
    message = runner.refusal(Model("a = Relu(x) b = Det(a) c = local.Frob(b) y = Relu(c)", {"x": (2, 2)}))
    assert "Det" in message and "local.Frob" in message and "Relu" not in message


def test_an_unknown_attribute_is_not_ignored(runner):
    assert "attribute 'ceiling'" in runner.refusal(Model("y = Relu<ceiling=6.0>(x)", {"x": (2, 2)}))


def test_local_functions_with_defaults_and_nesting(runner):
    header = '<domain: "local", opset_import: ["": 17, "local": 1]>'
    functions = f"""{header} Leak <slope: float = 0.5> (a) => (b) {{ b = LeakyRelu<alpha: float = @slope>(a) }}
                    {header} Block (a, k) => (b) {{ c = Conv(a, k) b = local.Leak<slope = 0.1>(c) }}"""
    nodes = "a = local.Block(x, w) b = local.Block(a, w) y = local.Leak(b)"
    runner.check(Model(nodes, {"x": (1, 2, 6, 6)}, functions=functions, w=(2, 2, 2, 2)))


def test_a_channels_last_export_needs_no_transposition(runner):
    nodes = "t = Transpose<perm=[0,3,1,2]>(x) c = Conv(t, w) y = Transpose<perm=[0,2,3,1]>(c)"
    runner.check(
        Model(nodes, {"x": (1, 5, 6, 3)}, w=(4, 3, 2, 2)).name_axes(unk__7=0), "--dump", runner.folder / "dump"
    )
    assert "view" not in next((runner.folder / "dump").glob("*graph*")).read_text()


def test_nodes_out_of_order_as_float16_converters_leave_them(runner):
    runner.check(Model("y = Add(r, c) r = Relu(c) c = Cast<to=1>(x)", {"x": normal(2, 3).astype(np.float16)}))


def test_nodes_in_a_cycle_are_refused(runner):
    assert "no earlier node" in runner.refusal(Model("a = Add(x, y) y = Relu(a)", {"x": (2,)}))


def test_the_erfc_in_a_keras_gelu(runner):
    model = Model("y = Erfc(x)", {"x": (2, 8)})
    model.expected = Model("e = Erf(x) y = Sub(one, e)", {"x": (2, 8)}, one=1.0).expected
    runner.check(model)


@pytest.mark.parametrize(
    ("opset", "node"),
    [(13, "k, m, v, saved_m, saved_v = BatchNormalization"), (15, "k, m, v = BatchNormalization<training_mode=1>")],
)
def test_weights_that_are_standardised_by_their_own_statistics(runner, opset, node):
    nodes = f"{node}(w, gain, offset, ones, ones) r = Reshape(k, shape) y = Conv(x, r)"
    constants = {"w": (1, 4, 12), "gain": (4,), "offset": (4,), "ones": np.ones(4, np.float32), "shape": [4, 3, 2, 2]}
    runner.check(Model(nodes, {"x": (1, 3, 4, 4)}, opset, **constants))


def test_casts_truncate_and_narrow_integers_wrap(runner):
    nodes = "i = Cast<to=6>(x) b = Cast<to=2>(i) s = Add(b, b) y = CastLike(s, x) z = Cast<to=9>(i)"
    runner.check(Model(nodes, {"x": np.float32([-2.7, 0.9, 200.5, 300])}, outputs="y z"))


def test_an_empty_scale_is_refused(runner):
    assert "has no elements" in runner.refusal(Model("y = QuantizeLinear(x, scale)", {"x": (2, 1)}, scale=(0,)))


def test_a_branch_on_a_shape(runner):
    nodes = """n = Size(x) big = Greater(n, four)
               y = If(big) <then_branch = t () => (float[2,3] a) { a = Relu(x) },
                            else_branch = e () => (float[2,3] b) { b = Neg(x) }>"""
    runner.check(Model(nodes, {"x": (2, 3)}, four=np.int64(4)))


def test_base_instructions_are_used_where_they_suffice(runner):
    nodes = """a = Clip(x, low, high) b = LeakyRelu(a) c = HardSwish(b) d = Abs(c) e = Min(d, x) f = Div(e, high)
               g = Gelu<approximate="tanh">(f) t = Transpose(x) p = MatMul(g, t) y = ReduceMean(p, last)"""
    runner.check(Model(nodes, {"x": (3, 8)}, 20, low=-1.0, high=0.7, last=[-1]), "--isa", "base")


def test_base_instruction_set_names_the_nodes_that_need_more(runner):
    message = runner.refusal(Model("e = Erf(x) r = Relu(e) y = Softmax(r)", {"x": (2, 4)}), "--isa", "base")
    assert "'e' (Erf) needs verf" in message and "'y' (Softmax) needs vsoftmax" in message and "Relu" not in message


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda _: b"", lambda _: b"PK\3\4 a zip"])
def test_a_broken_file_is_refused(tmp_path, damage):
    (tmp_path / "model.onnx").write_bytes(damage(convolution().proto.SerializeToString()))
    assert "not an ONNX model" in refusal("run", tmp_path / "model.onnx", "--arch", "tiny")


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Expand(x, square)",
        "y = Tile(x, long)",
        'y = Resize(x, "", "", square)',
        "s = ConstantOfShape<value=int64[1]{1}>(long) y = Reshape(x, s)",
    ],
)
def test_sizes_past_the_limits_are_refused(runner, nodes):
    assert "past the limit" in runner.refusal(Model(nodes, {"x": (1, 1)}, square=[2**25, 2**25], long=[1, 2**28]))


def test_control_characters_in_names_never_reach_the_terminal(runner):
    model = Model("y = Det(x)", {"x": (2, 2)})
    model.proto.graph.node[0].name = "a\x1b[31m"
    assert "\x1b" not in runner.refusal(model)


def test_a_false_size_and_endless_functions_are_refused(runner):
    lying = convolution()
    lying.proto.graph.initializer[0].dims[0] = 2**22
    assert "but it holds 432" in runner.refusal(lying)
    endless = '<domain: "local", opset_import: ["local": 1]> F (a) => (b) { b = local.F(a) }'
    assert "nest deeper" in runner.refusal(Model("y = local.F(x)", {"x": (1,)}, functions=endless))
