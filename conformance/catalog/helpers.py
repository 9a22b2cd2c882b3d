"""Kernels that are not random, but that a case or an op's Python code calls on the way.

Each is checked by itself before a case uses it, so that its faults are not blamed on a random op.
"""

from typing import NamedTuple

from conformance.catalog.dtypes import DTYPES, F32, F64, FLOATING, REAL


class Helper(NamedTuple):
    """Source on the 2 × 3 inputs `a` and `b`: for Paddle's tensors, and for NumPy's arrays."""

    call: str
    expected: str = ""
    dtypes: tuple[str, ...] = REAL
    # Whether graphs use it too.
    in_graphs: bool = False
    # Other helpers that the call needs.
    needs: tuple[str, ...] = ()


HELPER_KERNELS = {
    "assign": Helper("paddle.assign(a)", "a", DTYPES, in_graphs=True),
    "concat": Helper("paddle.concat([a, b])", "np.concatenate([a, b])", DTYPES, in_graphs=True),
    "full": Helper("paddle.full([5], 3, a.dtype)", "[3] * 5", DTYPES, in_graphs=True),
    "cast": Helper("a.astype('float64').astype(a.dtype)", "a", in_graphs=True),
    "expand": Helper("paddle.expand(a, [2, 2, 3])", "[a, a]", in_graphs=True),
    "broadcast_tensors": Helper("paddle.broadcast_tensors([a, b])[1]", "b", in_graphs=True),
    "scale": Helper("paddle.scale(a, 2.0, 1.0)", "2 * a + 1", in_graphs=True),
    "add": Helper("a + b", dtypes=FLOATING, in_graphs=True),
    "subtract": Helper("a - b"),
    "multiply": Helper("a * b", dtypes=FLOATING),
    "divide": Helper("a / b"),
    "exp": Helper("paddle.exp(a)", "np.exp(a)", in_graphs=True),
    "log": Helper("paddle.log(a)", "np.log(a)"),
    "log1p": Helper("paddle.log1p(a)", "np.log1p(a)"),
    "tan": Helper("paddle.tan(a)", "np.tan(a)"),
    "matmul": Helper("paddle.matmul(a, b, transpose_y=True)", "a @ b.T", (F32, F64)),
    "softmax": Helper(
        "paddle.nn.functional.softmax(a)", "np.exp(a) / np.exp(a).sum(1, keepdims=True)", (F32, F64)
    ),
    "greater_than": Helper("a > b"),
    "greater_equal": Helper("a >= b"),
    "less_than": Helper("a < b"),
    "masked_fill": Helper(
        "paddle.masked_fill(a, a > b, 7)", "np.where(a > b, 7, a)", needs=("greater_than", "full")
    ),
    "add_grad": Helper("gradient(paddle.add, a, b)", "b", FLOATING, needs=("add",)),
    "multiply_grad": Helper(
        "gradient(paddle.multiply, a, b)", "b * b", FLOATING, needs=("multiply",)
    ),
    "contiguous": Helper("a[:, ::2].contiguous()", "a[:, ::2]", DTYPES),
}
