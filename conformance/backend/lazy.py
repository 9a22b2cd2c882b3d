"""Paddle, imported at first use, so that only kernel processes ever load it."""

import importlib
from typing import Any


class _Paddle:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "_C_ops" and name != "__version__":
            raise AttributeError(name)
        value = vars(self)[name] = getattr(importlib.import_module("paddle"), name)
        return value


paddle: Any = _Paddle()
Tensor = Any

# The stand-ins for base classes, and what each stands for.
STAND_INS: dict[type, str] = {}


class _Unloaded:
    """Python lets a class change its bases, unless it derives from `object` directly."""


def stand_in(name: str) -> Any:
    """A base class that turns into a subclass of Paddle's when the first instance is made.

    `class Net(paddle.nn.Layer)` would import Paddle with the module; `class Net(Layer)` does not.
    For a base with a metaclass, such as PyLayer, write the subclass inside a function.
    """

    class StandIn(_Unloaded):
        def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
            if StandIn.__bases__ == (_Unloaded,):
                StandIn.__bases__ += (eval(name, {"paddle": paddle}),)
            return super().__new__(cls)

    STAND_INS[StandIn] = name
    return StandIn


Layer = stand_in("paddle.nn.Layer")
Dataset = stand_in("paddle.io.Dataset")
IterableDataset = stand_in("paddle.io.IterableDataset")
