"""Converts the torch networks to int8 ONNX graphs. `models.runtime` runs this once, in a process
of its own, so that a server never holds torch or the float weights."""

import io
import json
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from models import int8, unigram, weights
from models.errors import ChinwagError
from models.hub import model_file
from models.networks import lora
from models.networks.bert import Bert, load_branch, load_top
from models.networks.readers import load_pair_reader
from models.networks.seq2seq import load_pretrained
from models.networks.smoothing import smooth
from models.vocabulary import Vocabulary

Inputs = dict[str, tuple[Tensor, dict[int, str]]]  # name -> an example, and its axes that vary
_IDS = (torch.ones(2, 5, dtype=torch.long), {0: "batch", 1: "length"})


class _Call(nn.Module):
    def __init__(self, owner: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.owner, self.call = owner, call

    def forward(self, *inputs: Tensor) -> Any:
        return self.call(*inputs)


def write(
    owner: nn.Module, call: Callable[..., Any], inputs: Inputs, outputs: Sequence[str], path: Path, kernel: str
) -> None:
    buffer = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes seconds where the dynamo one takes minutes.
        torch.onnx.export(
            _Call(owner, call).eval(),
            tuple(example for example, _ in inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
            opset_version=20,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for output in model.graph.output:  # the tracer records the example's sizes
        output.type.tensor_type.ClearField("shape")
    if kernel != "float32":
        quantize(model, kernel)
    onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights", size_threshold=65536)


def quantize(model: onnx.ModelProto, kernel: str) -> None:
    """Rewrites products with a large constant matrix, and look-ups in one, to int8."""
    graph = model.graph
    large = {t.name: t for t in graph.initializer if len(t.dims) == 2 and np.prod(t.dims) > 50_000}
    nodes: list[onnx.NodeProto] = []
    constants = list(graph.initializer)
    for node in graph.node:
        y = node.output[0]
        if node.op_type == "MatMul" and node.input[1] in large:
            more_nodes, more = int8.product(node.input[0], numpy_helper.to_array(large[node.input[1]]), y, kernel)
        elif node.op_type == "Gather" and node.input[0] in large:
            rows, scales = weights.quantize_rows(numpy_helper.to_array(large[node.input[0]]))
            more = [numpy_helper.from_array(rows, f"{y}/rows"), numpy_helper.from_array(scales[:, None], f"{y}/scales")]
            more_nodes = [
                helper.make_node("Gather", [f"{y}/rows", node.input[1]], [f"{y}/bytes"]),
                helper.make_node("Gather", [f"{y}/scales", node.input[1]], [f"{y}/scale"]),
                helper.make_node("Cast", [f"{y}/bytes"], [f"{y}/floats"], to=onnx.TensorProto.FLOAT),
                helper.make_node("Mul", [f"{y}/floats", f"{y}/scale"], [y]),
            ]
        else:
            more_nodes, more = [node], []
        nodes += more_nodes
        constants += more
    used = {name for node in nodes for name in node.input}
    kept = [tensor for tensor in constants if tensor.name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    model.opset_import.append(helper.make_opsetid(*int8.OPSETS[1]))


def encoder(folder: Path, kernel: str, model: str, top: str = "") -> None:
    network = Bert(model)
    if top:
        load_top(network, Path(top))
    write(network, network.shared, {"ids": _IDS}, ["shared"], folder / "lower.onnx", kernel)
    inputs: Inputs = {"shared": (torch.zeros(*_IDS[0].shape, network.width), _IDS[1]), "ids": _IDS}
    write(network, network.vectors, inputs, ["vectors"], folder / "upper.onnx", kernel)


def pair_reader(folder: Path, kernel: str, base: str, path: str) -> None:
    network = load_pair_reader(base, Path(path))
    inputs: Inputs = {"ids": _IDS, "segments": (torch.zeros_like(_IDS[0]), _IDS[1])}
    write(network, network.forward, inputs, ["outputs"], folder / "model.onnx", kernel)
    unigram.convert(base, folder)


def head(folder: Path, kernel: str, path: str) -> None:
    branch = load_branch(Path(path))
    shared = torch.zeros(*_IDS[0].shape, branch.output.in_features)
    inputs: Inputs = {"shared": (shared, _IDS[1]), "ids": _IDS, "casing": (_IDS[0].clone(), _IDS[1])}
    write(branch, branch.forward, inputs, ["outputs"], folder / "model.onnx", kernel)


def generator(folder: Path, kernel: str, model: str, *adapters: str) -> None:
    network = load_pretrained(model)
    for adapter in adapters:
        lora.merge(network, Path(adapter), model)
    smooth(network, Vocabulary(model_file(model, "spiece.model")))
    with torch.no_grad():
        memory = network.encode(_IDS[0])
    count = len(memory)

    def step(tokens: Tensor, filled: Tensor, prompt: Tensor, *rest: Tensor) -> tuple[Tensor, ...]:
        logits, attention, fresh = network.decode(tokens, filled, prompt, rest[:count], rest[count:])
        return logits, attention, *fresh

    names = [f"memory{index}" for index in range(count)]
    write(network, network.encode, {"prompt": _IDS}, names, folder / "encode.onnx", kernel)
    inputs: Inputs = {
        "tokens": (torch.ones(2, 3, dtype=torch.long), {0: "batch", 1: "new"}),
        "filled": (torch.ones(2, dtype=torch.long), {0: "batch"}),
        "prompt": _IDS,
        **{name: (part, {0: "batch", 2: "length"}) for name, part in zip(names, memory, strict=True)},
        **{f"cache{i}": (part[:, :, :4].clone(), {0: "batch", 2: "cached"}) for i, part in enumerate(memory)},
    }
    write(
        network,
        step,
        inputs,
        ["logits", "attention", *(f"fresh{i}" for i in range(count))],
        folder / "decode.onnx",
        kernel,
    )


def whisper(folder: Path, kernel: str, model: str) -> None:
    """For CTranslate2, which chooses its own kernels."""
    from ctranslate2.converters import TransformersConverter

    source = str(model_file(model, "config.json").parent)
    for name in ("tokenizer.json", "preprocessor_config.json", "generation_config.json"):
        model_file(model, name)
    converter = TransformersConverter(source, copy_files=["tokenizer.json", "preprocessor_config.json"])
    converter.convert(str(folder), quantization="int8", force=True)


if __name__ == "__main__":
    name, target, chosen_kernel, sources = json.loads(sys.argv[1])
    converters: dict[str, Callable[..., None]] = {
        f.__name__: f for f in (encoder, pair_reader, head, generator, whisper)
    }
    try:
        converters[name](Path(target), chosen_kernel, *sources)
    except ChinwagError as error:
        sys.exit(str(error))
