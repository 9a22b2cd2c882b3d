"""Asks the installed Paddle whether it has the API that a call uses."""

import ast
import contextlib
import inspect
import operator
import re
from functools import cache

from conformance.backend.lazy import paddle

# A function of Paddle's, or a method of the operand.
_API = re.compile(r"(paddle|x)(\.\w+)+")


@cache
def lacking_api(source: str) -> str | None:
    """The first function, method or keyword argument in the source that this Paddle lacks."""
    for call in ast.walk(ast.parse(source)):
        if not isinstance(call, ast.Call) or not _API.fullmatch(name := ast.unparse(call.func)):
            continue
        owner, _, path = name.partition(".")
        path = f"Tensor.{path}" if owner == "x" else path
        try:
            function = operator.attrgetter(path)(paddle)
        except AttributeError:
            return f"paddle.{path}"
        with contextlib.suppress(ValueError):  # a function in C++ may have no signature
            signature = inspect.signature(function)
            for keyword in filter(None, (given.arg for given in call.keywords)):
                try:
                    signature.bind_partial(**{keyword: None})
                except TypeError:
                    return f"argument {keyword!r} in paddle.{path}"
    return None
