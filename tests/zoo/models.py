"""Real models as their users have them, with inputs to run them on. Each is made once and kept in a folder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
TOKENS = 128


@dataclass
class Case:
    path: Path
    inputs: dict[str, np.ndarray]  # each with a leading axis of inferences
    options: list[str] = field(default_factory=list)


def photographs(mean=(0.485, 0.456, 0.406), deviation=(0.229, 0.224, 0.225)):
    """The colour photographs that ship with scikit-learn and scikit-image, cropped to a square."""
    from PIL import Image, ImageOps
    from skimage import data
    from sklearn.datasets import load_sample_images

    images = [*load_sample_images().images, data.astronaut(), data.chelsea(), data.coffee(), data.rocket()]
    images += [data.stereo_motorcycle()[0], np.stack([data.camera()] * 3, axis=-1)]
    pixels = np.stack([ImageOps.fit(Image.fromarray(image), (224, 224)) for image in images]) / 255
    return ((pixels - mean) / deviation).transpose(0, 3, 1, 2)[:, None].astype(np.float32)


def exported(path, make_module, images):
    if not path.exists():
        import torch

        torch.onnx.export(make_module().eval(), (torch.from_numpy(images[0]),), path, input_names=["x"], verbose=False)
    return Case(path, {"x": images[:2]})


def resnet18(folder):
    def module():
        import timm

        return timm.create_model("resnet18.a1_in1k", pretrained=True)

    return exported(folder / "resnet18.onnx", module, photographs())


def vit(folder):
    def module():
        from transformers import AutoModelForImageClassification

        return AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")

    return exported(folder / "vit.onnx", module, photographs(0.5, 0.5))


def minilm(_folder):
    from huggingface_hub import hf_hub_download

    path = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    mask = (np.arange(TOKENS) < np.array([[[TOKENS]], [[37]]])).astype(np.int64)
    tokens = np.random.default_rng(0).integers(1000, 30000, mask.shape) * mask
    inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * mask}
    return Case(path, inputs, ["--dim", f"sequence_length={TOKENS}"])


def light(source, folder):
    """The files hold ConstantOfShape where the weights were."""
    path = folder / source.name
    rng = np.random.default_rng(0)
    model = onnx.load(source)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    (image,) = (value for value in model.graph.input if value.name not in constants)
    if not path.exists():
        for node in [node for node in model.graph.node if node.op_type == "ConstantOfShape"]:
            shape = constants[node.input[0]]
            if len(shape) == 1:  # positive, since it may be a variance
                values = rng.uniform(0.1, 0.3, shape)
            else:
                values = rng.standard_normal(shape, np.float32) * np.float32(shape.prod() / shape[shape > 1][0]) ** -0.5
            model.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), node.output[0]))
            model.graph.node.remove(node)
        # A softmax of random logits would hide their errors, so they are an output too.
        if model.graph.node[-1].op_type == "Softmax":
            model.graph.output.add(name=model.graph.node[-1].input[0])
        model.ir_version = max(model.ir_version, 4)
        onnx.save(model, path)
    return Case(path, {image.name: photographs()[:2]})


MODELS: dict[str, Callable[[Path], Case]] = {
    "timm/resnet18.a1_in1k": resnet18,
    "google/vit-base-patch16-224": vit,
    "Xenova/all-MiniLM-L6-v2": minilm,
    **{source.stem: partial(light, source) for source in sorted(LIGHT.glob("*.onnx"))},
}
