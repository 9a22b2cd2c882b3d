"""Where a kernel runs."""

import functools
import os
import re
from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.tensors import describe, read, tensor


@functools.cache
def registry() -> dict[str, list[str]]:
    return paddle.base.core._get_registered_phi_kernels("all")


def black_listed(variable: str | None) -> list[str]:
    """The kernels that a variable sends to the CPU. It may use their old op names."""
    names = os.environ.get(variable or "", "").split(",")
    return sorted({paddle.base.core._get_phi_kernel_name(name) for name in names if name})


def unavailable(kernel: str, dtype: str, backends: list[str], black_list: str | None) -> int:
    keys = registry().get(kernel, [])
    fields = [[part.strip() for part in key.strip("()").split(",")] for key in keys]
    registered = any(key[0] in backends and key[-1] == dtype for key in fields)
    return int(not registered or kernel in black_listed(black_list))


def without_fallback(step: Function, *arguments: Any) -> None:
    paddle.set_flags({"FLAGS_enable_api_kernel_fallback": False})
    try:
        step(*arguments)
    finally:
        paddle.set_flags({"FLAGS_enable_api_kernel_fallback": True})


def lacks_without_fallback(kernel: str, step: Function) -> int:
    """1 if Paddle misses this very kernel once it may not fall back, rather than a helper."""
    try:
        without_fallback(step)
    except Exception as error:
        if "is not registered" not in str(error):
            raise
        return int(f"kernel `{kernel}` is not registered" in str(error))
    return 0


def falls_back(kernel: str, draw: Function) -> int:
    return lacks_without_fallback(kernel, lambda: read(draw([256])))


def falls_back_backward(kernel: str, operand: Function, apply: Function) -> int:
    class Copy(paddle.autograd.PyLayer):  # type: ignore[misc]
        """Gives a tensor that is not a leaf, without the kernel that clone needs."""

        @staticmethod
        def forward(context: Any, x: Tensor) -> Tensor:
            return paddle.to_tensor(x.numpy())

        @staticmethod
        def backward(context: Any, upstream: Tensor) -> Tensor:
            return upstream

    x = operand([256])
    x.stop_gradient = False
    y = apply(Copy.apply(x))
    upstream = tensor(np.ones(y.shape), describe(y)[1])
    return lacks_without_fallback(kernel, lambda: y.backward(upstream))


def kernels_like(pattern: str, backends: list[str]) -> list[str]:
    return sorted(
        name
        for name, keys in registry().items()
        if re.search(pattern, name) and any(key[1:].partition(",")[0] in backends for key in keys)
    )


def count_among(names: list[str], wanted: list[str]) -> int:
    return len(set(names) & set(wanted))
