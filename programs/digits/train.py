"""Trains a small convolutional network on scikit-learn's digits, and writes it and its data beside this script.

The images are the test set of "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak (UCI Machine
Learning Repository, CC BY 4.0), with their labels. Needs numpy, onnx and scikit-learn.
"""

from pathlib import Path

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import numpy_helper
from sklearn.datasets import load_digits

Array = NDArray[np.float64]
FOLDER = Path(__file__).parent
CHANNELS, HIDDEN, CLASSES = 8, 32, 10
HELD_OUT, CALIBRATION = 500, 100
NETWORK = """
<ir_version: 8, opset_import: ["": 17]>
digits (float[1, 1, 8, 8] image) => (float[1, 10] scores) {
    conv = Conv(image, w0, b0)
    features = Relu(conv)
    flat = Flatten(features)
    dense = Gemm(flat, w1, b1)
    hidden = Relu(dense)
    scores = Gemm(hidden, w2, b2)
}
"""


def gradients(weights: dict[str, Array], images: Array, labels: NDArray[np.int64]) -> dict[str, Array]:
    """Of the mean cross-entropy."""
    windows = sliding_window_view(images, (3, 3), axis=(2, 3))
    features = np.maximum(np.einsum("niyxhw,oihw->noyx", windows, weights["w0"]) + weights["b0"][:, None, None], 0)
    flat = features.reshape(len(images), -1)
    hidden = np.maximum(flat @ weights["w1"] + weights["b1"], 0)
    scores = hidden @ weights["w2"] + weights["b2"]

    chances = np.exp(scores - scores.max(axis=1, keepdims=True))
    at_scores = (chances / chances.sum(axis=1, keepdims=True) - np.eye(CLASSES)[labels]) / len(images)
    at_hidden = at_scores @ weights["w2"].T * (hidden > 0)
    at_features = (at_hidden @ weights["w1"].T).reshape(features.shape) * (features > 0)
    return {
        "w0": np.einsum("noyx,niyxhw->oihw", at_features, windows),
        "b0": at_features.sum(axis=(0, 2, 3)),
        "w1": flat.T @ at_hidden,
        "b1": at_hidden.sum(axis=0),
        "w2": hidden.T @ at_scores,
        "b2": at_scores.sum(axis=0),
    }


def train(images: Array, labels: NDArray[np.int64], rng: np.random.Generator) -> dict[str, Array]:
    """Stochastic gradient descent with momentum and weight decay."""
    weights = {"w0": rng.normal(0, 0.4, (CHANNELS, 1, 3, 3)), "b0": np.zeros(CHANNELS)}
    for layer, (rows, columns) in enumerate([(CHANNELS * 36, HIDDEN), (HIDDEN, CLASSES)], 1):
        weights |= {f"w{layer}": rng.normal(0, (2 / rows) ** 0.5, (rows, columns)), f"b{layer}": np.zeros(columns)}
    velocity = {name: np.zeros_like(array) for name, array in weights.items()}
    for rate in np.linspace(0.05, 0.001, 40):
        for batch in np.array_split(rng.permutation(len(images)), 40):
            for name, gradient in gradients(weights, images[batch], labels[batch]).items():
                velocity[name] = 0.9 * velocity[name] + gradient + 1e-3 * weights[name]
                weights[name] -= rate * velocity[name]
    return weights


def main() -> None:
    rng = np.random.default_rng(0)
    digits = load_digits()
    order = rng.permutation(len(digits.target))
    pixels, labels = digits.images[order, None], digits.target[order]
    weights = train(pixels[HELD_OUT:] / 16, labels[HELD_OUT:], rng)
    weights["w0"] /= 16  # the network takes the pixels as they are, from 0 to 16

    model = onnx.parser.parse_model(NETWORK)
    model.graph.initializer.extend(numpy_helper.from_array(w.astype(np.float32), name) for name, w in weights.items())
    onnx.save(model, FOLDER / "digits.onnx")
    np.save(FOLDER / "images.npy", pixels[:HELD_OUT, None].astype(np.uint8))
    np.save(FOLDER / "labels.npy", labels[:HELD_OUT].astype(np.uint8))
    np.save(FOLDER / "calibration.npy", pixels[-CALIBRATION:, None].astype(np.uint8))


if __name__ == "__main__":
    main()
