"""Inputs and weights that make a layer's draws readable in its output. Reproductions print these.

A function that takes `shape` gives that many values, as a NumPy array.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conformance.backend.lazy import Tensor, paddle
from conformance.backend.tensors import read, tensor
from conformance.stats.formats import Array

# Features of a layer; and the length and the head size of an attention call.
FEATURES, TOKENS = 16, 32


def first(shape: Sequence[int], *outputs: Any) -> Array:
    return np.concatenate([np.ravel(read(y)) for y in outputs])[: shape[0]]


def weighted(layer: Any, training: bool, **values: Any) -> Any:
    """Sets each parameter to the value whose key is in its name, and the others to 0.

    In a key, an underscore stands for a dot too.
    """
    for name, parameter in layer.named_parameters():
        given = (v for key, v in values.items() if re.search(key, name.replace(".", "_")))
        parameter.set_value(np.resize(np.float32(next(given, 0)), parameter.shape))
    return layer if training else evaluating(layer)


def with_gradient(call: Callable[[Tensor], Tensor], x: Tensor, upstream: Any = 1.0) -> list[Array]:
    """The output, and the gradient of `x`."""
    x.stop_gradient = False
    y = call(x)
    y.backward(tensor(np.broadcast_to(upstream, y.shape).copy(), str(y.dtype).partition(".")[2]))
    return [read(y), read(x.grad)]


def through_rnn(layer: Any, shape: Sequence[int], gradient: bool = False) -> Array:
    """Two calls on ones. Each unit passes on its own input, and forgets the step before.

    A unit is 0 where dropout removed it in any layer. With `gradient`, a second column has the
    gradient of the input.
    """
    gates = np.zeros([layer.parameters()[0].shape[0] // FEATURES, FEATURES])
    gates[1:2] = -30  # an LSTM's forget gate, and a GRU's update gate
    weighted(layer, layer.training, weight_ih=np.eye(FEATURES), bias_ih=gates)
    x = tensor(np.ones([math.ceil(shape[0] / (8 * FEATURES)), 4, FEATURES]), "float32")
    if gradient:
        return np.stack([y.ravel() for y in with_gradient(lambda x: layer(x)[0], x)], -1)
    return first(shape, layer(x)[0], layer(x)[0])


def attended(
    call: Callable[..., Tensor], shape: Sequence[int], dtype: str, gradient: bool = False
) -> Array:
    """With equal scores and unit vectors for values, the output is the dropped attention weights.

    `call` takes a query, a key and a value of [batch, tokens, heads, size]. The weights are
    multiplied by the number of tokens. With `gradient`, a second column has the same weights as
    the backward pass sees them.
    """
    layout = [math.ceil(shape[0] / (2 * TOKENS**2)), TOKENS, 2, TOKENS]
    zeros, units = tensor(np.zeros(layout), dtype), np.broadcast_to(np.eye(TOKENS)[:, None], layout)
    if not gradient:
        return TOKENS * first(shape, call(zeros, zeros, tensor(units.copy(), dtype)))
    y, flow = with_gradient(lambda v: call(zeros, zeros, v), tensor(units.copy(), dtype), units)
    return TOKENS * np.stack([y.ravel(), flow.swapaxes(1, 3).ravel()], -1)


def packed(*parts: Tensor) -> Tensor:
    """A query, a key and a value as one tensor of [batch, tokens, 3, heads, size]."""
    return tensor(np.stack([read(x) for x in parts], 2), str(parts[0].dtype).partition(".")[2])


def heads_first(x: Tensor) -> Tensor:
    """Swaps the axes of tokens and heads."""
    return tensor(read(x).swapaxes(1, 2).copy(), str(x.dtype).partition(".")[2])


def one_token(call: Callable[[Tensor], Tensor], shape: Sequence[int]) -> Array:
    """A call on zeros of [batch, 1, features].

    With one token, and a head for each feature, each attention weight decides one output.
    """
    return first(shape, call(tensor(np.zeros([-(-shape[0] // FEATURES), 1, FEATURES]), "float32")))


def without_last_norm(model: Any) -> Any:
    model.decoder.norm = None
    return model


def neighbours(call: Callable[..., Any], shape: Sequence[int], dtype: str, picks: int) -> Array:
    """Samples a graph in which each node has nodes 0 to 7 as its neighbours. A row for each node.

    `call` takes the graph's `row` and `colptr`, and the nodes.
    """
    nodes = np.arange(8, 8 + shape[0])
    row, colptr = np.tile(np.arange(8), len(nodes)), 8 * np.arange(-8, len(nodes) + 1).clip(0)
    return read(call(*(tensor(x, dtype) for x in (row, colptr, nodes)))).reshape(-1, picks)


def sources(khop: Sequence[Tensor]) -> Array:
    """The neighbours in a k-hop sample, by their ids in the whole graph, in the nodes' order."""
    source, target, ids = (read(x).ravel() for x in khop[:3])
    return ids[source][np.argsort(ids[target], kind="stable")]


def marked(ids: Tensor, classes: int) -> Array:
    """How often each class is among the ids."""
    return np.bincount(read(ids), minlength=classes)


def repeatedly(call: Callable[[], Any], times: int) -> Array:
    return np.array([read(call()) for _ in range(times)])


def ramp(*shape: int) -> Tensor:
    """Each element is its own flat index, so a maximum shows where its window ends."""
    return tensor(np.arange(math.prod(shape)).reshape(shape), "float32")


def under_amp(call: Callable[[], Any]) -> Any:
    with paddle.amp.auto_cast(level="O2"):
        return call()


def made_lazily(guard: Any, make: Callable[[], Any]) -> Any:
    with guard:
        layer = make()
    for parameter in layer.parameters():
        parameter.initialize()
    return layer


def evaluating(layer: Any) -> Any:
    layer.eval()
    return layer


def into(x: Tensor, _: Any) -> Tensor:
    """The tensor that a call has filled, for a call that does not return it."""
    return x


def unmasked(result: Any) -> Tensor:
    """The output of the dropout op, which older releases return with its mask."""
    return result[0] if isinstance(result, tuple | list) else result
