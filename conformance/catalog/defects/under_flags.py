"""Defects that show only under a flag."""

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.words import ALL
from conformance.catalog.flags import NO_STRIDES, OLD_IR, ONEDNN
from conformance.catalog.releases import between


def _mirrors_a_triangle(seen: Observed) -> bool:
    """Each element is written in order, so those below the diagonal read their own new values."""
    found, right, _ = seen.subjects
    return bool(np.array_equal(found, np.triu(right) + np.triu(right, 1).T))


DEFECTS = [
    Defect(
        id="F1",
        title="with oneDNN on, to_static dies on an output that a oneDNN kernel gives",
        layer=("api",),
        releases=between("3.0.0"),
        flags=ONEDNN,
        signs=tuple(
            Sign(
                requirements=("GRAPH-CALLS",),
                checks=("two-calls-as-written",),
                symptoms=(symptom,),
                says=says,
            )
            for symptom, says in (
                ("crashed", "run_program_ad_func"),
                ("raised", "shall be defined"),
            )
        ),
        pin=Pin("GRAPH-CALLS/two-calls-as-written/gaussian/float32/shifted", seed=None),
        snippet="""def twice():
    return paddle.concat([paddle.randn([256]), paddle.randn([256])])

for _ in range(8):
    paddle.jit.to_static(paddle.jit.not_to_static(lambda: twice()), full_graph=True)()""",
        basis="The compiled function must do what the original does. The oneDNN pass replaces the "
        "op, and to_static then reads the freed output of the old one. A copy of the output "
        "avoids it, so the other to_static cases make one under this flag. A model from jit.load "
        "dies even with the copy.",
        strict_on=(),
        seen_on=("cpu",),
        by_chance=True,
    ),
    Defect(
        id="F2",
        title="with the old IR, exp raises in a graph, and so does log_normal",
        layer=("api",),
        releases=between("3.3.1"),
        flags=(OLD_IR,),
        signs=(
            Sign(
                requirements=("CONTRACT-HELPER",),
                checks=("helper-exp",),
                symptoms=("raised",),
                says="must be Value, but got Variable",
            ),
        ),
        pin=Pin("CONTRACT-HELPER/helper-exp/-/-/-", seed=None),
        snippet="""paddle.enable_static()
paddle.exp(paddle.static.data("x", [4]))""",
        basis="The doc offers exp in static mode. It moved into C++, which knows only the new IR.",
    ),
    Defect(
        id="F3",
        title="with stride kernels off, transpose_ reads values that it has overwritten",
        layer=("api",),
        releases=between(last="2.6.2"),
        flags=(NO_STRIDES,),
        signs=(
            Sign(
                requirements=("ALIAS-TRANSPOSE",),
                checks=("square",),
                symptoms=("wrong",),
                predicts=_mirrors_a_triangle,
            ),
        ),
        pin=Pin("ALIAS-TRANSPOSE/square/transpose/float32/matrix", seed=None),
        snippet="""x = paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]])
assert x.transpose_([1, 0]).tolist() == [[1, 3], [2, 4]]""",
        basis="The doc promises the transposed values. The copying kernel runs with one tensor as "
        "its input and output; with other shapes it can write past the end. Later releases refuse.",
    ),
    Defect(
        id="F5",
        title="with oneDNN on and no AVX-512, a bf16 scale or expand kills a to_static function",
        layer=("cpu",),
        releases=ALL,
        flags=ONEDNN,
        signs=tuple(
            Sign(
                requirements=("CONTRACT-HELPER",),
                checks=("helper-expand", "helper-scale"),
                symptoms=("crashed",),
                says=f"throwing an instance of '{error}'",
            )
            for error in ("dnnl::error", "std::exception")  # the first is 2.6.2's
        ),
        pin=Pin("CONTRACT-HELPER/helper-scale/-/-/-", seed=None),
        snippet="""def double(x):
    return paddle.assign(paddle.scale(x, 2.0))

double = paddle.jit.to_static(paddle.jit.not_to_static(double), full_graph=True)
double(paddle.ones([4], "bfloat16"))""",
        basis="The compiled function must do what the original does. Paddle chooses oneDNN's kernel "
        "even if oneDNN has no bf16 code for the processor, and does not catch the error.",
        strict_on=(),
        seen_on=("cpu",),
        by_chance=True,
    ),
]
