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
