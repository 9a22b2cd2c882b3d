"""Defects that give a wrong gradient."""

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.words import ALL
from conformance.catalog.ops.layers import SOFTMAX_GRADIENT


def _flows_as_if_unfilled(seen: Observed) -> bool:
    gradient, *_ = seen.subjects
    return bool(np.array_equal(gradient, [1, 1, 1, 1]))


def _uses_the_new_values(seen: Observed) -> bool:
    """The gradient of x * x is twice the values that the fill drew."""
    gradient, *_ = seen.subjects
    (drawn,) = seen.calls(seen.seed, [4])
    return bool(np.array_equal(gradient, 2 * drawn.reshape(2, 2)))


def _softmax_of_the_output(seen: Observed) -> bool:
    """The gradient of a plain softmax that gave the op's output. For a one-hot output it is 0."""
    (again,) = seen.subjects
    return again.passes_with(gradients=(SOFTMAX_GRADIENT,), smooth=None)


def _gumbel(*params: str) -> tuple[Sign, ...]:
    return (
        Sign(
            requirements=("GRAD-VALUE",),
            symptoms=("wrong",),
            ops=("gumbel_softmax",),
            params=params,
            predicts=_softmax_of_the_output,
        ),
    )


DEFECTS = [
    Defect(
        id="C8",
        title="autograd does not see a fill through a view",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("GRAD-VIEW",),
                symptoms=("wrong",),
                predicts=_flows_as_if_unfilled,
            ),
        ),
        pin=Pin("GRAD-VIEW/fill-of-a-view/gaussian_inplace/float32/shifted"),
        snippet="""x = paddle.to_tensor([1.0] * 4, stop_gradient=False)
y = 2 * x
y[:2].normal_()
y.sum().backward()
assert x.grad.tolist() == [0, 0, 2, 2]""",
        basis="The overwritten elements no longer depend on x, so their gradient is zero.",
    ),
    Defect(
        id="C24",
        title="exponential_ overwrites tensors that autograd still needs",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("GRAD-MISUSE",),
                symptoms=("wrong",),
                ops=("exponential",),
                predicts=_uses_the_new_values,
            ),
        ),
        pin=Pin("GRAD-MISUSE/overwriting-saved-tensor/exponential/float32/fast"),
        snippet="""x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
y = x.clone()
square = y * y
try:
    y.exponential_()
    square.sum().backward()
except (RuntimeError, ValueError):
    pass  # as with normal_
else:
    assert x.grad.tolist() == [2, 4]""",
        basis="The gradient of x² is 2x. Other fills raise here; this one is missing their checks.",
    ),
    Defect(
        id="C30",
        title="a hard gumbel_softmax has a gradient of zero",
        layer=("api",),
        releases=ALL,
        signs=_gumbel("swept-hard"),
        pin=Pin("GRAD-VALUE/every-input/gumbel_softmax/float32/swept-hard", seed=None),
        snippet="""x = paddle.to_tensor(np.zeros([1000, 2], "float32"), stop_gradient=False)
paddle.nn.functional.gumbel_softmax(x, hard=True)[:, 0].sum().backward()
assert x.grad.numpy()[:, 0].mean() > 0.1, "the soft sample gives 1/6\"""",
        basis="The doc promises the gradient of the soft sample. The backward op is handed only "
        "the one-hot output.",
    ),
    Defect(
        id="C31",
        title="the gradient of gumbel_softmax is not divided by the temperature",
        layer=("api",),
        releases=ALL,
        signs=_gumbel("swept-soft", "swept-soft-long"),
        pin=Pin("GRAD-VALUE/every-input/gumbel_softmax/float32/swept-soft", seed=None),
        snippet="""def first(x):
    paddle.seed(1)
    return paddle.nn.functional.gumbel_softmax(x, temperature=4.0)[0]

x = paddle.to_tensor([0.0, 0.0], "float64", stop_gradient=False)
first(x).backward()
step = paddle.to_tensor([1e-6, 0.0], "float64")
slope = float(first(x + step) - first(x - step)) / 2e-6
assert np.isclose(x.grad.numpy()[0], slope, rtol=1e-3)""",
        basis="The output is softmax((x + noise) / temperature), so the chain rule gives that "
        "factor. The backward op is not handed the temperature.",
    ),
]
