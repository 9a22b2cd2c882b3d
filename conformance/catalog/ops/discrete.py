"""Distributions on whole numbers."""

import math
from dataclasses import replace

from conformance.catalog.dtypes import F32, F64, I32, I64, INTEGER, REAL, WIDE
from conformance.catalog.op import (
    ANY_SHAPE,
    CUTS_GRADIENT,
    EMPTY,
    FILLS,
    GRAPH,
    PERMUTES,
    RANDOM,
    Form,
    Model,
    Op,
    Params,
    Rule,
    edge,
    invalid,
    only_from,
    swept,
)
from conformance.catalog.ops.core import PAST_FP32, whole_range
from conformance.catalog.ranges import CHANCE, Choice, Derived, Length, Span
from conformance.stats import laws

# About 0.3, and exact even in bfloat16.
ORDINARY_P = 77 / 256
# A source uniform with 24 bits is exactly 0 in a sample this large 98 times in 100.
RARE_EVENT_SIZE = 2**26
_NOT_FP32 = tuple(dtype for dtype in REAL if dtype != F32)


def _chances(size: int) -> tuple[Params, ...]:
    return (
        Params("ordinary", {"p": ORDINARY_P}),
        *(
            Params(name, {"p": p}, dtypes=dtypes, size=draws)
            for name, p in (("never", 0.0), ("always", 1.0))
            for dtypes, draws in (((F32,), size), (_NOT_FP32, None))
        ),
        Params("rare", {"p": 5 * 2.0**-14}),
        Params("nearly-always", {"p": 1 - 2.0**-13}, dtypes=WIDE),
        invalid("above-one", p=1.5),
        invalid("not-a-number", p=math.nan),
    )


_BERNOULLI = Form(
    kernel="bernoulli",
    call="paddle.bernoulli(x)",
    law=laws.bernoulli,
    operand="paddle.full(shape, {p}, {dtype})",
    bulk=2,
    model=Model("bernoulli", lambda x: {"p": x}),
)
_BERNOULLI_ = Form(
    kernel="uniform_inplace",
    call="x.bernoulli_({p})",
    helpers=("greater_than", "less_than", "masked_fill"),
    law=laws.bernoulli,
    operand=EMPTY,
    bulk=4,
    model=Model("bernoulli_inplace"),
)
_WITH_REPLACEMENT = Form(
    kernel="multinomial",
    call="paddle.multinomial(x, shape[0], replacement=True)",
    law=laws.categories,
    operand="tensor({weights}, {dtype})",
    returns=I64,
    bulk=2,
    model=Model("multinomial", lambda x: {"weights": x}),
)
_NO_REPLACEMENT = Model("multinomial", lambda x: {"weights": x, "replacement": False})
_WITHOUT_REPLACEMENT = Form(
    kernel="multinomial",
    call="paddle.multinomial(x, 2, replacement=False)",
    law=laws.ordered_pairs,
    operand="rows({weights}, shape, {dtype})",
    view="y[..., 0] * len({weights}) + y[..., 1]",
    rules=(Rule(promise="no category comes twice in a row", broken="y[..., 0] == y[..., 1]"),),
    returns=I64,
    width=8,
    model=_NO_REPLACEMENT,
)
_POISSON = Form(
    kernel="poisson",
    call="paddle.poisson(x)",
    law=laws.poisson,
    operand="paddle.full(shape, {rate}, {dtype})",
    bulk=2,
    model=Model("poisson", lambda x: {"rate": x}),
)
_BINOMIAL = Form(
    kernel="binomial",
    call="paddle.binomial(paddle.full(x.shape, {count}, 'int64'), x)",
    helpers=("cast", "broadcast_tensors"),
    law=laws.binomial,
    operand="paddle.full(shape, {p}, {dtype})",
    returns=I64,
    bulk=8,
    model=Model("binomial", lambda count, x: {"count": count, "p": x}),
)
_GEOMETRIC = Form(
    kernel="uniform_inplace",
    call="x.geometric_({p})",
    helpers=("cast", "scale", "log", "log1p", "divide"),
    law=laws.geometric,
    operand=EMPTY,
    # Rounded up, the waiting time that Paddle gives is the count that its name promises.
    view="np.ceil(y)",
    rules=(
        Rule(
            promise="values are whole numbers",
            broken="y != np.floor(y)",
            requirement="RANGE-WHOLE",
        ),
    ),
    bulk=4,
    model=Model("geometric"),
)
_EACH_CHANCE = replace(CHANCE, each=True)
_GIVEN_P = replace(
    _BERNOULLI,
    call="paddle.bernoulli(x, p={p})",
    operand="paddle.full(shape, 0.5, {dtype})",
    model=None,
)
_EACH_BINOMIAL = replace(
    _BINOMIAL,
    call="paddle.binomial(tensor({count}, 'int64'), x)",
    operand="tensor({p}, {dtype})",
)
_PERMUTATION = Form(
    kernel="randperm",
    call="paddle.randperm(shape[0], {dtype})",
    # Chernoff's bound holds without replacement too.
    law=lambda shape: laws.integers(0, shape[0]),
    rules=(Rule(promise="each number comes once", broken="np.sort(y) != np.arange(shape[0])"),),
    model=Model("randperm"),
)
# How the picks of a row are read: in order of index, or of weight.
ORDER = Choice(("index", "weight"))
_WEIGHTS = {
    "categories": Length(2, 2000),
    "spread": Span(0.3, 4, each=True),
    "scale": Span(0.01, 10),
    "order": ORDER,
}
_PICKS = Form(
    kernel="multinomial",
    call="paddle.multinomial(x, {picks}, replacement=True)",
    law=lambda: laws.uniform(0.0, 1.0),
    operand="tensor(holed(uneven({spread}, {categories}, {scale}), 2), {dtype})",
    view="shares(read(x), y, {order}, rng)",
    view_dtype=F32,
    rules=(
        Rule(
            promise="each pick is a category with a weight",
            broken="(y < 0) | (y >= {categories}) | (picked(read(x), y % {categories}) < 2.0**-64)",
        ),
        Rule(promise="each row has its picks", broken="y.shape != (*shape, {picks})"),
    ),
    returns=I64,
    model=_WITH_REPLACEMENT.model,
)
_DISTINCT_PICKS = replace(
    _PICKS,
    call="paddle.multinomial(x, {picks}, replacement=False)",
    operand="tensor(holed(uneven({spread}, {categories}, {scale}), {picks}), {dtype})",
    view="later_shares(read(x), y, {turn}, {order}, rng)",
    rules=(
        *_PICKS.rules,
        Rule(promise="no category comes twice in a row", broken="np.diff(np.sort(y)) == 0"),
    ),
    model=_NO_REPLACEMENT,
)
_DISTINCT = {
    **_WEIGHTS,
    "categories": Length(2, 300),
    "spread": Span(0.3, 2.5, each=True),
    "fraction": Span(0.02, 1.5),
    "picks": Derived(lambda categories, fraction: math.ceil(categories * min(fraction, 1))),
    "turn": Choice(("first", "middle", "last")),
}
# Weights up to 2^20 apart, of which all are picked.
_SKEWED = {
    "categories": Length(3, 24),
    "spread": Span(6, 7, each=True),
    "scale": _WEIGHTS["scale"],
    "picks": Derived(lambda categories: categories),
}
_ALL_PICKS = replace(_DISTINCT_PICKS, law=None, view="y")


_ONLY_PICK = Form(
    kernel="multinomial",
    call="paddle.multinomial(x, 1, {replacement})",
    law=None,
    operand="tensor(spiked(shape, {categories}, rng), {dtype})",
    rules=(
        Rule(
            promise="a row with one weight picks that category",
            broken="y[..., 0] != read(x).argmax(-1)",
        ),
    ),
    returns=I64,
)
LONG_ROWS = Length(16, 10_000)
# As in a vocabulary, a few neighbours hold all the weight but a trace. Each of them is picked.
_RUN = {
    "categories": LONG_ROWS,
    "wanted": Span(2, 100, whole=True),
    "picks": Derived(lambda categories, wanted: min(categories, wanted)),
}
_RUN_PICKS = replace(
    _ALL_PICKS, operand="tensor(spiked(shape, {categories}, rng, {picks}) + 2.0**-80, {dtype})"
)


def _sweeps_of_p(form: Form, method: str) -> tuple[Params, ...]:
    """For a fill that takes p as a number or as a tensor."""
    of_tensor = replace(form, call=f"x.{method}(tensor({{p}}, {{dtype}}))")
    return (
        swept("p", {"p": CHANCE}, form, (F32,)),
        swept("tensor", {"p": _EACH_CHANCE}, of_tensor, (F32,)),
    )


def _trials(name: str, count: int, p: float, dtypes: tuple[str, ...] = REAL) -> Params:
    return Params(name, {"count": count, "p": p}, dtypes=dtypes)


def _second_column(form: Form, first: float, name: str) -> Form:
    """The same call with another parameter in each column, of which the second is judged."""
    operand = f"rows([{first}, {{{name}}}], shape, {{dtype}})"
    return replace(form, operand=operand, view="y[..., 1]", width=4)


OPS = [
    Op(
        name="randint",
        apis=("paddle.randint",),
        form=Form(
            kernel="randint",
            call="paddle.randint({low}, {high}, shape, {dtype})",
            law=laws.integers,
            model=Model("randint"),
        ),
        params=(
            Params("hundred", {"low": -37, "high": 63}),
            Params("coin", {"low": 0, "high": 2}),
            # A kernel may cut several such values from one word.
            Params("sixteen", {"low": 0, "high": 16}),
            Params("single", {"low": -5, "high": -4}, size=2**16),
            Params("past-fp32", {"low": 0, "high": 3 * 2**26}, thorough=True),
            Params("most-of-int32", {"low": -(2**31), "high": 2**30}, thorough=True),
            edge("past-int32", (I64,), low=2**32 + 5, high=2**33 + 15),
            invalid("empty-range", low=5, high=5),
            # G3 biases wider ranges. The sets above judge them.
            swept("narrow", whole_range(2**30, 2, 2**21)),
        ),
        dtypes=INTEGER,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        shipped={"cpu": INTEGER, "gpu": INTEGER},
    ),
    Op(
        name="randperm",
        apis=("paddle.randperm",),
        form=Form(
            kernel="randperm",
            call="paddle.randperm(shape[0], {dtype})",
            law=None,
            bulk=2,
            model=Model("randperm"),
        ),
        params=(
            Params("whole"),
            Params("past-fp32", dtypes=(F32,), only="RANGE-DTYPE", size=PAST_FP32 + 1),
            invalid(
                "negative", Form(kernel="randperm", call="paddle.randperm(-1, {dtype})", law=None)
            ),
            swept("length", {}, _PERMUTATION, (F32, I32, I64), ranks=(1,)),
        ),
        dtypes=(F32, F64, I32, I64),
        traits=(RANDOM, PERMUTES, GRAPH),
        shipped={"cpu": WIDE + INTEGER, "gpu": WIDE + INTEGER},
    ),
    Op(
        name="bernoulli",
        apis=("paddle.bernoulli",),
        form=_BERNOULLI,
        params=(
            *_chances(RARE_EVENT_SIZE),
            Params("per-element", {"p": 0.75}, form=_second_column(_BERNOULLI, 0.125, "p")),
            swept("p", {"p": _EACH_CHANCE}, replace(_BERNOULLI, operand="tensor({p}, {dtype})")),
            swept("given-p", {"p": CHANCE}, only_from("3.0.0", _GIVEN_P), (F32,)),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        shipped={"cpu": WIDE, "gpu": REAL},
    ),
    Op(
        name="bernoulli_inplace",
        apis=("paddle.Tensor.bernoulli_",),
        since="3.0.0",
        form=_BERNOULLI_,
        params=(*_chances(2**22), *_sweeps_of_p(_BERNOULLI_, "bernoulli_")),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, FILLS, CUTS_GRADIENT),
        aliases=("bernoulli_",),
        shipped={"cpu": WIDE, "gpu": WIDE},
        backward="uniform_inplace_grad",
        twin="bernoulli",
    ),
    Op(
        name="multinomial",
        apis=("paddle.multinomial",),
        form=_WITH_REPLACEMENT,
        params=(
            Params("weighted", {"weights": [1.0, 4.0, 2.0, 0.5, 8.0, 3.0]}),
            Params(
                "zero-weights", {"weights": [0.0, 3.0, 0.0, 1.0, 0.0]}, dtypes=(F32,), size=2**24
            ),
            Params("zero-weights", {"weights": [0.0, 3.0, 0.0, 1.0, 0.0]}, dtypes=_NOT_FP32),
            Params("tiny-weights", {"weights": [2.0**-100, 2.0**-98, 2.0**-112]}, dtypes=WIDE),
            # Their sum is past the greatest float32.
            Params(
                "huge-weights",
                {"weights": [1.5 * 2.0**127] * 3},
                (F32,),
                only="DIST-HARD",
                size=2**14,
            ),
            Params(
                "no-replacement",
                {"weights": [1.0, 4.0, 2.0, 8.0]},
                form=_WITHOUT_REPLACEMENT,
                thorough=True,
            ),
            Params(
                "per-row",
                {"weights": [4.0, 1.0, 2.0]},
                form=replace(
                    _WITH_REPLACEMENT,
                    operand="tensor([[1.0, 1.0, 8.0], {weights}], {dtype})",
                    view="y[1]",
                    width=4,
                ),
            ),
            Params(
                "no-replacement-zeros",
                {"weights": [0.0, 4.0, 2.0**-12, 0.0, 1.0]},
                form=_WITHOUT_REPLACEMENT,
            ),
            Params(
                "small-after-large",
                {"count": 2**16},
                dtypes=WIDE,
                # Summed in fp32, the first weight swallows the others, which hold 0.4% together.
                form=replace(
                    _WITH_REPLACEMENT,
                    operand="tensor([2.0**24] + [1.0] * {count}, {dtype})",
                    law=lambda count: laws.bernoulli(count / (2**24 + count)),
                    view="y > 0",
                    view_dtype="bool",
                ),
                only="DIST-HARD",
                size=2**18,
            ),
            Params(
                "many-categories",
                {"count": 2**16},
                dtypes=WIDE,
                form=replace(
                    _WITH_REPLACEMENT,
                    operand="tensor([1.0] * {count}, {dtype})",
                    law=lambda count: laws.integers(0, count),
                ),
                only="DIST-HARD",
                size=2**18,
            ),
            Params(
                "small-before-large",
                {"count": 2**16},
                dtypes=WIDE,
                form=replace(
                    _WITH_REPLACEMENT,
                    operand="tensor([1.0] * {count} + [2.0**24], {dtype})",
                    law=lambda count: laws.bernoulli(count / (2**24 + count)),
                    view="y < {count}",
                    view_dtype="bool",
                ),
                only="DIST-HARD",
                size=2**18,
            ),
            Params(
                "every-category",
                {"count": 1999},
                dtypes=WIDE,
                form=replace(
                    _WITH_REPLACEMENT,
                    operand="tensor([2.0 + k % 3 for k in range({count})], {dtype})",
                    law=lambda count: laws.categories([2.0 + k % 3 for k in range(count)]),
                ),
                only="DIST-HARD",
                size=2**18,
            ),
            Params(
                "long-rows",
                dtypes=(F32,),
                form=Form(
                    kernel="multinomial",
                    call="paddle.multinomial(x, 1, replacement=False)",
                    law=lambda: laws.integers(2046, 2048),
                    operand="rows([0.0] * 2046 + [1.0, 1.0], shape, {dtype})",
                    returns=I64,
                    width=2048,
                ),
                only="INDEP-OPS",
            ),
            invalid("negative-weight", weights=[1.0, -1.0, 2.0]),
            invalid("all-zero", weights=[0.0, 0.0]),
            invalid("too-few", _WITHOUT_REPLACEMENT, weights=[0.0, 1.0, 0.0]),
            swept("picks", {**_WEIGHTS, "picks": Length(1, 2000)}, _PICKS, ranks=(0, 1, 1, 1)),
            swept(
                "one-weight",
                {"categories": LONG_ROWS, "replacement": Choice((True, False))},
                _ONLY_PICK,
                (F32,),
                ranks=(1,),
            ),
            swept("run-of-weights", _RUN, _RUN_PICKS, (F32,), ranks=(1,)),
            swept("skewed", _SKEWED, _ALL_PICKS, (F32,), ranks=(1,)),
            swept("distinct-picks", _DISTINCT, _DISTINCT_PICKS, (F32,), ranks=(0, 1, 1, 1)),
        ),
        dtypes=REAL,
        traits=(RANDOM, GRAPH),
        shipped={"cpu": WIDE, "gpu": REAL},
    ),
    Op(
        name="poisson",
        apis=("paddle.poisson",),
        form=_POISSON,
        params=(
            Params("small", {"rate": 4.5}),
            Params("zero", {"rate": 0.0}, size=2**16),
            Params("tiny", {"rate": 2.0**-12}),
            # Libraries switch algorithm at 10, 12, 64 and 4000.
            Params("nine", {"rate": 9.5}, dtypes=(F32,)),
            Params("thirteen", {"rate": 13.0}),
            # A sampler that multiplies uniforms takes many words here.
            Params("fifty", {"rate": 50.0}, dtypes=(F32,), size=2**18),
            Params("hundred", {"rate": 100.0}, dtypes=WIDE, size=2**19),
            Params("thousands", {"rate": 5000.0}, dtypes=WIDE, thorough=True, size=2**19),
            Params("past-fp32", {"rate": 2.0**25}, dtypes=(F64,), thorough=True, size=2**18),
            Params("past-int32", {"rate": 3.0 * 2**30}, dtypes=WIDE, only="DIST-HARD", size=2**16),
            Params("past-uint32", {"rate": 1e10}, dtypes=(F64,), only="DIST-HARD", size=2**16),
            # Just below a switch, a sampler's float32 arithmetic is at its worst.
            Params("below-4000", {"rate": 3999.0}, dtypes=(F64,), only="DIST-HARD", size=2**21),
            # A rounded normal differs from these only by a skew of 1 / √rate, which needs this size.
            Params("skew-at-900", {"rate": 900.5}, dtypes=(F32,), only="DIST-HARD", size=2**20),
            Params("skew-at-4100", {"rate": 4100.5}, dtypes=(F32,), only="DIST-HARD", size=2**22),
            Params("per-element", {"rate": 2.0}, form=_second_column(_POISSON, 0.5, "rate")),
            invalid("negative", rate=-1.0),
            swept(
                "rate",
                {"rate": Span(1e-3, 1e6, each=True)},
                replace(_POISSON, operand="tensor({rate}, {dtype})"),
            ),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH, CUTS_GRADIENT),
        shipped={"cpu": WIDE, "gpu": REAL},
        backward="poisson_grad",
    ),
    Op(
        name="binomial",
        apis=("paddle.binomial",),
        since="3.0.0",
        form=_BINOMIAL,
        params=(
            _trials("twenty", 20, ORDINARY_P),
            replace(_trials("never", 20, 0.0), size=2**16),
            replace(_trials("always", 20, 1.0), size=2**16),
            replace(_trials("no-trials", 0, 0.5), size=2**16),
            # Kernels switch algorithm where count × p reaches 10, and mirror p above one half.
            _trials("below-switch", 100, 3 / 32),
            _trials("above-switch", 100, 7 / 64),
            _trials("likely", 100, 7 / 8),
            replace(_trials("per-element", 8, 0.75), form=_second_column(_BINOMIAL, 0.125, "p")),
            _trials("rare", 2**26, 2.0**-26, WIDE),
            replace(_trials("million", 2**20, 0.5, WIDE), thorough=True),
            replace(_trials("past-fp32", 2**26, 0.5, WIDE), thorough=True, size=2**18),
            replace(_trials("odd-count", PAST_FP32, 1.0, WIDE), only="DIST-HARD", size=2**16),
            replace(
                _trials("odd-count-in-fp32", 2**24 - 1, 1.0, WIDE), only="DIST-HARD", size=2**16
            ),
            replace(_trials("thousands", 2**12, 0.5, WIDE), only="DIST-HARD", size=2**18),
            # A rounded normal differs from this only by a skew of 0.023.
            replace(_trials("skew", 10_001, 0.125, (F32,)), only="DIST-HARD", size=2**21),
            invalid("above-one", count=20, p=1.5),
            invalid("not-a-number", count=20, p=math.nan),
            # C29 bends larger counts in fp32. The sets above judge them.
            *(
                swept(
                    "trials",
                    {
                        "count": Span(1, most, whole=True, each=True),
                        "p": _EACH_CHANCE,
                        "mean": Derived(lambda count, p: count * min(p, 1 - p)),
                    },
                    _EACH_BINOMIAL,
                    (dtype,),
                )
                for dtype, most in {F32: 2**14, F64: 2**24}.items()
            ),
        ),
        dtypes=REAL,
        traits=(RANDOM, ANY_SHAPE, GRAPH),
        shipped={"cpu": WIDE, "gpu": WIDE},
    ),
    Op(
        name="geometric",
        apis=("paddle.Tensor.geometric_",),
        form=_GEOMETRIC,
        params=(
            Params("ordinary", {"p": ORDINARY_P}),
            Params("rare", {"p": 2.0**-12}),
            Params("nearly-always", {"p": 1 - 2.0**-10}),
            invalid("above-one", p=1.5),
            *_sweeps_of_p(replace(_GEOMETRIC, rules=()), "geometric_"),
        ),
        dtypes=WIDE,
        traits=(RANDOM, ANY_SHAPE, FILLS, CUTS_GRADIENT),
        aliases=("geometric_",),
        shipped={"cpu": WIDE, "gpu": WIDE},
        backward="uniform_inplace_grad",
    ),
]
