"""Loops and sequences, as tf2onnx and PyTorch write them, against ONNX Runtime."""

import numpy as np
import pytest
from small_models import Model

ZERO, ONE = np.int64(0), np.int64(1)


def keras_rnn(trips=100, condition="Less(next_time, steps)"):
    """The weights travel as state, the time is counted apart from the trips, and each step is stacked."""
    nodes = f"""t = Transpose<perm=[1,0,2]>(x) r = ReverseSequence(t, lengths)
        end, last, kept, y = Loop(trips, yes, zero, start, u) <body = step (
            int64 trip, bool go, int64 time, float[2,4] h, float[4,4] k) => (more, next_time, next_h, same, shown) {{
          row = Gather(r, time) a = MatMul(row, w) b = MatMul(h, k) c = Add(a, b) next_h = Tanh(c)
          next_time = Add(time, one) top = ReduceMax<keepdims=0>(c) low = ReduceMin<keepdims=0>(c)
          more = {condition} same = Identity(k) shown = Identity(next_h) }}>"""
    constants = {"trips": np.int64(trips), "steps": np.int64(5), "yes": np.bool_(True), "zero": ZERO, "one": ONE}
    constants |= {"start": np.zeros((2, 4), np.float32), "lengths": [5, 3], "w": (3, 4), "u": (4, 4)}
    return Model(nodes, {"x": (2, 5, 3)}, outputs="y last", **constants)


@pytest.mark.parametrize("trips", [3, 100])
def test_a_loop_ends_with_its_count_or_its_condition(runner, trips):
    layers = runner.check(keras_rnn(trips))["layers"]
    assert [layer["name"] for layer in layers if layer["kind"] == "Tanh"][:2] == ["step 0/next_h", "step 1/next_h"]


def test_a_loop_that_ends_by_its_data_is_refused(runner):
    assert "condition depends on the model's inputs" in runner.refusal(keras_rnn(condition="Less(low, top)"))


def test_an_endless_loop_is_refused(runner):
    nodes = 'y = Loop("", "", x) <body = step (int64 trip, bool go, float[1] h) => (go, h) {}>'
    assert "past the limit" in runner.refusal(Model(nodes, {"x": (1,)}))


def counted(body, condition="yes", trips=5, start="x"):
    nodes = f"""last, all = Loop(trips, {condition}, {start}) <body = step (int64 trip, bool go, h) =>
                    (bool more, next, float[1,4] shown) {{ {body} shown = Neg(x) }}>
                first = Unsqueeze(x, front) y = Concat<axis=0>(first, all)"""
    constants = {"trips": np.int64(trips), "yes": np.bool_(True), "one": ONE, "front": [0], "square": (512, 512)}
    model = Model(nodes, {"x": (1, 4)}, outputs="y last", **constants)
    model.proto.graph.node[0].attribute[0].g.input[2].type.tensor_type.elem_type = 1
    return model


def test_the_condition_of_the_body_counts_where_the_loop_has_none(runner):
    runner.check(counted("more = Less(trip, one) next = Tanh(h)", condition='""'))


def test_a_loop_of_no_trips_stacks_nothing(runner):
    runner.check(counted("more = Identity(go) next = Tanh(h)", trips=0))


@pytest.mark.parametrize(
    ("body", "start", "limit"),
    [
        ("more = Identity(go) next = Tanh(h)", "square", "65536 passes"),
        ("more = And(go, yes) next = Neg(h)", "square", "elements that are folded or moved"),
        ("more = And(go, yes) next = Concat<axis=0>(h, x)", "x", "elements that are folded or moved"),
    ],
)
def test_a_loop_of_too_much_work_is_refused(runner, body, start, limit):
    assert limit in runner.refusal(counted(body, trips=2**62, start=start))


def test_scanned_axes_must_be_equally_long(runner):
    nodes = "y = Scan(x, z) <num_scan_inputs = 2, body = step (float[4] a, float[4] b) => (c) { c = Add(a, b) }>"
    assert "lengths 3 and 5" in runner.refusal(Model(nodes, {"x": (3, 4), "z": (5, 4)}))


def test_a_scan_along_other_axes_and_backwards(runner):
    nodes = """last, y = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                 scan_output_axes = [-1], scan_output_directions = [1],
                 body = step (float[2,3] h, float[2,3] row) => (float[2,3] sum, float[2,3] shown) {
                   sum = Add(h, row) shown = Relu(sum) }>"""
    runner.check(Model(nodes, {"x": (2, 4, 3)}, outputs="y last", start=(2, 3)))


def test_a_list_that_a_loop_appends_to(runner):
    nodes = """rows = SplitToSequence<axis=1, keepdims=0>(x) n = SequenceLength(rows) none = SequenceEmpty()
        all = Loop(n, yes, none) <body = step (int64 trip, bool go, seq(float) old) => (bool more, seq(float) new) {
          row = SequenceAt(rows, trip) r = Relu(row) new = SequenceInsert(old, r) more = Identity(go) }>
        y = ConcatFromSequence<axis=-1, new_axis=1>(all)"""
    runner.check(Model(nodes, {"x": (2, 4, 3)}, yes=np.bool_(True)))


@pytest.mark.parametrize("sizes", [np.int64(2), [1, 3, 1]])
def test_chunks_and_positions_from_the_end(runner, sizes):
    nodes = """parts = SplitToSequence<axis=1>(x, sizes) a = SequenceAt(parts, last) b = SequenceAt(parts, one)
               pair = SequenceConstruct(a, b) three = SequenceInsert(pair, x, last)
               y = ConcatFromSequence<axis=1>(three)"""
    runner.check(Model(nodes, {"x": (2, 5)}, sizes=sizes, last=-ONE, one=ONE))


def test_chunks_must_cover_the_axis(runner):
    nodes = "parts = SplitToSequence(x, sizes) y = ConcatFromSequence<axis=0>(parts)"
    assert "add up to 3" in runner.refusal(Model(nodes, {"x": (6, 2)}, sizes=[1, 2]))


@pytest.mark.parametrize("node", ["Relu(s)", "Size(s)", "Add(x, s)", "Concat<axis=0>(x, s)", "SequenceInsert(s, s)"])
def test_a_sequence_is_no_tensor(runner, node):
    assert "must be a tensor" in runner.refusal(Model(f"s = SequenceConstruct(x) y = {node}", {"x": (2, 2)}))


def test_a_sequence_is_no_output(runner):
    assert "is a sequence" in runner.refusal(Model("y = SplitToSequence(x)", {"x": (2, 5)}))
