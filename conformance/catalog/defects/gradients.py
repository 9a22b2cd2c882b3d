"""Defects that give a wrong gradient."""

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.words import ALL


def _flows_as_if_unfilled(seen: Observed) -> bool:
    gradient, *_ = seen.subjects
    return bool(np.array_equal(gradient, [1, 1, 1, 1]))


def _uses_the_new_values(seen: Observed) -> bool:
    """The gradient of x * x is twice the values that the fill drew."""
    gradient, *_ = seen.subjects
    (drawn,) = seen.calls(seen.seed, [4])
    return bool(np.array_equal(gradient, 2 * drawn.reshape(2, 2)))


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
]
