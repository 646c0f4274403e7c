"""The int8 matrix product, as ONNX nodes.

Activations are scaled row by row, so a result never depends on what else is in the batch.
"""

import functools
import os
from typing import TYPE_CHECKING

import numpy as np

from models import cache
from models.errors import ChinwagError
from models.weights import Array

if TYPE_CHECKING:
    from onnx import NodeProto, TensorProto

# Fastest first: the largest weight and how weights are stored. AVX2 adds pairs of products in 16
# bits, which overflows unless weights keep to 7 bits. Unsigned weights are exact everywhere.
KERNELS = {"vnni": (127, np.int8), "avx2": (63, np.int8), "portable": (127, np.uint8)}
OPSETS = (("", 20), ("com.microsoft", 1))


def product(x: str, weight: Array, y: str, kernel: str) -> tuple[list["NodeProto"], list["TensorProto"]]:
    """The nodes and constants of y = x @ weight."""
    from onnx import helper, numpy_helper

    largest, kind = KERNELS[kernel]
    scale = (np.abs(weight).max(axis=0).clip(1e-12) / largest).astype(np.float32)
    zero = 128 if kind is np.uint8 else 0
    constants: dict[str, Array] = {
        "weight": (np.rint(weight / scale) + zero).astype(kind),
        "scale": scale,
        "zero": np.array(zero, kind),
        "axis": np.array([-1]),
        "step": np.array(1 / 127, np.float32),
        "middle": np.array(128, np.uint8),
    }

    def node(operator: str, inputs: str, output: str, domain: str = "") -> "NodeProto":
        names = [{"x": x, "y": y}.get(name, f"{y}/{name}") for name in [*inputs.split(), output]]
        return helper.make_node(operator, names[:-1], names[-1:], domain=domain)

    nodes = [
        node("Abs", "x", "size"),
        node("ReduceMax", "size axis", "peak"),
        node("Div", "x peak", "unit"),
        node("QuantizeLinear", "unit step middle", "bytes"),
        node("MatMulIntegerToFloat", "bytes weight step scale middle zero", "product", "com.microsoft"),
        node("Mul", "product peak", "y"),
    ]
    return nodes, [numpy_helper.from_array(value, f"{y}/{name}") for name, value in constants.items()]


def _check_graph(weight: Array, kernel: str) -> bytes:
    """Kept on disk, as importing onnx takes longer than the rest of a rebuild."""
    if graph := cache.recall(name := f"kernel-check-1-{kernel}.onnx"):
        return graph
    from onnx import TensorProto, helper

    nodes, constants = product("x", weight, "y", kernel)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    opsets = [helper.make_opsetid(*opset) for opset in OPSETS]
    model = helper.make_model(
        helper.make_graph(nodes, "check", [x], [y], constants), ir_version=10, opset_imports=opsets
    )
    cache.remember(name, graph := model.SerializeToString())
    return bytes(graph)


def is_exact(kernel: str) -> bool:
    """Runs the kernel on the values most likely to overflow it."""
    import onnxruntime

    weight = np.sign(np.sin(np.arange(256 * 32) ** 2)).reshape(256, 32).astype(np.float32)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_check_graph(weight, kernel), options)
    inputs = [weight.T[:rows].copy() for rows in (1, 3, 32)]
    return all(np.allclose(session.run(None, {"x": x})[0], x @ weight, atol=0.01) for x in inputs)


@functools.cache
def best_kernel() -> str:
    """The fastest kernel that this CPU computes correctly. CHINWAG_KERNEL forces one, or `float32`."""
    forced = os.environ.get("CHINWAG_KERNEL")
    if forced and forced not in (*KERNELS, "float32"):
        raise ChinwagError(f"CHINWAG_KERNEL is {forced!r}. Use one of {', '.join(KERNELS)} or float32.")
    return forced or next(filter(is_exact, KERNELS), "float32")
