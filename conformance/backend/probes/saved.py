"""A model that is saved, and then loaded or served."""

import importlib
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.tensors import read, tensor
from conformance.stats.formats import Array


def loaded_and_served(operand: Function, apply: Function, seed: int) -> list[list[Array]]:
    """Four runs after jit.load, and four of the predictor. The model adds a draw to its input.

    The op's operand is a constant, as a layer's own parameters would be.
    """
    constant = operand([256])
    zeros = np.zeros([1], "float32")

    class Noisy(paddle.nn.Layer):  # type: ignore[misc]
        """Older releases cannot load a model that has no parameter."""

        def __init__(self) -> None:
            super().__init__()
            self.bias = self.create_parameter([1], is_bias=True)

        @paddle.jit.not_to_static  # type: ignore[untyped-decorator]
        def forward(self, x: Tensor) -> Tensor:
            given = constant if constant is None else paddle.assign(values)
            return x + self.bias + paddle.cast(apply(given), "float32")

    # An in-place op's operand is unwritten memory, and a saved model cannot hold a NaN.
    values = None if constant is None else np.nan_to_num(constant.numpy())
    spec = [paddle.static.InputSpec([1], "float32")]
    model = paddle.jit.to_static(Noisy(), spec, backend=None, full_graph=True)
    with tempfile.TemporaryDirectory() as folder:
        paddle.jit.save(model, f"{folder}/model")
        loaded, predictor = paddle.jit.load(f"{folder}/model"), predictor_of(Path(folder))
        paddle.seed(seed)
        by_load = [read(loaded(tensor(zeros, "float32"))) for _ in range(4)]
        return [by_load, [served(predictor, zeros) for _ in range(4)]]


def predictor_of(folder: Path) -> Any:
    inference = importlib.import_module("paddle.inference")
    (program,) = [*folder.glob("*.json"), *folder.glob("*.pdmodel")]
    config = inference.Config(str(program), str(folder / "model.pdiparams"))
    config.disable_glog_info()
    kind, _, index = paddle.get_device().partition(":")
    if kind == "gpu":
        config.enable_use_gpu(64, int(index))
    elif kind == "xpu":
        config.enable_xpu()
        config.set_xpu_device_id(int(index))
    elif kind != "cpu":
        config.enable_custom_device(kind, int(index))
    return inference.create_predictor(config)


def served(predictor: Any, x: Array) -> Array:
    predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(x)
    predictor.run()
    return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
