"""The records that describe an op.

Calls are Python source, so that the same text is run by the suite and printed in reproductions.
Fields in braces are filled with the parameter set's values, `dtype`, and `eps`, the relative error
allowed in a product. The source may use `paddle`, `np`, `shape`, and the helpers `tensor`,
`rows` and `initialized` of conformance.backend.tensors, and those of conformance.backend.setups.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from conformance.catalog.dtypes import COMPLEX, DTYPES
from conformance.stats.formats import part_of
from conformance.stats.laws import Law

# Traits choose which general cases an op gets.
RANDOM = "draws from the generator"
FILLS = "fills its operand in place"
CUTS_GRADIENT = "lets no gradient through"
SCALES = "multiplies its operand by random factors"
PERMUTES = "gives a random permutation"
TRANSPOSES = "transposes its operand in place"
ANY_SHAPE = "takes a shape of any rank"
GRAPH = "runs in static graphs"

EMPTY = "paddle.empty(shape, {dtype})"


class Rule(NamedTuple):
    """A promise about the output `y` as a NumPy array; `broken` marks where it is not kept."""

    promise: str
    broken: str
    requirement: str = "RANGE-STRUCTURE"


class Gradient(NamedTuple):
    """The right gradient of one input, as source on the output `y` and the upstream gradient `g`."""

    value: str
    # The size of the terms that cancel in it, which sets the error allowed.
    terms: str = "0"


class Older(NamedTuple):
    """How releases before `until` spell a call, for the parameters that it `serves`."""

    until: str
    serves: Callable[..., bool]
    call: str
    seeded: str | None = None


class Model(NamedTuple):
    """The op of conformance.streams that predicts a call's output."""

    op: str
    # Its parameters, if they are not the set's values. It takes those by name, and the operand `x`.
    params: Callable[..., Mapping[str, Any]] | None = None


@dataclass(frozen=True)
class Form:
    """One way to call an op, and how to read what it returns."""

    # The random kernel under test, by its name in Paddle's registry.
    kernel: str
    # The call, on `x` if there is an operand; and the same call with the op seed `seed`.
    call: str
    # Makes the right distribution from a parameter set's values.
    law: Callable[..., Law] | None
    # Makes `x`.
    operand: str | None = None
    seeded: str | None = None
    # The distribution of each part of a complex output, if it is not `law`.
    part_law: Callable[..., Law] | None = None
    # Picks independent values from the output `y`, and names their dtype if it is not the output's.
    view: str = "y"
    view_dtype: str | None = None
    rules: tuple[Rule, ...] = ()
    # The output's dtype and the kernel's, if they are not the case's; axes added after `shape`.
    returns: str | None = None
    kernel_dtype: str | None = None
    trailing: tuple[int, ...] = ()
    # Elements drawn for each value, which shrinks samples; and tensors of the output's size that a
    # call holds at once, which shrinks calls. Both are powers of two.
    width: int = 1
    bulk: int = 1
    # Names in catalog.helpers: the kernels, other than its own, that Paddle's Python code calls.
    helpers: tuple[str, ...] = ()
    # Further random kernels that the call draws from. They must run on the device too.
    more_kernels: tuple[str, ...] = ()
    # The call in releases that lack this one.
    older: Older | None = None
    # In a sweep: one for each tensor of `x`; the call whose output they use, if it is another; and
    # the error allowed in a value, in ULPs of its dtype.
    gradients: tuple[Gradient, ...] = ()
    smooth: str | None = None
    ulps: int = 2
    # A form that changes the call must change this too. One that changes the operand need not.
    model: Model | None = None
    # For a class of paddle.distribution: source that makes it, and its like in scipy.stats.
    distribution: str = ""
    reference: str = ""

    @property
    def kernels(self) -> tuple[str, ...]:
        return (self.kernel, *self.more_kernels)

    def as_older(self, values: Mapping[str, Any]) -> "Form | None":
        older = self.older
        if older is None or not older.serves(**values):
            return None
        return replace(self, call=older.call, seeded=older.seeded, older=None)

    @property
    def helper_kernels(self) -> tuple[str, ...]:
        return (*["full"] * ("paddle.full(" in f"{self.operand} {self.call}"), *self.helpers)


@dataclass(frozen=True)
class Params:
    """A named parameter set. An op's first is its headline, which every general case uses."""

    name: str
    values: Mapping[str, Any] = field(default_factory=dict)
    dtypes: tuple[str, ...] = DTYPES
    # In place of the op's own.
    form: Form | None = None
    # The one requirement that judges this set, in place of the usual battery.
    only: str | None = None
    # Also judged for precision and order, as the headline is.
    thorough: bool = False
    # Drawn with an op seed.
    op_seeded: bool = False
    # Values in its sample, in place of the tier's number.
    size: int | None = None
    # In a sweep, the ranks of `shape`.
    ranks: tuple[int, ...] = (1, 1, 2, 2, 3, 4, 5)


@dataclass(frozen=True)
class Op:
    # In case ids, reports and profiles.
    name: str
    form: Form
    params: tuple[Params, ...]
    # The dtypes that it is judged in, where the device has the kernel.
    dtypes: tuple[str, ...]
    traits: tuple[str, ...]
    # Other names that select it, such as its public API's.
    aliases: tuple[str, ...] = ()
    # For each kind of device that Paddle ships, the dtypes whose kernel it must have.
    shipped: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Its backward kernel.
    backward: str | None = None
    # The out-of-place op that this one is the in-place form of.
    twin: str | None = None
    # Judged with larger samples and more cases, and at the deep tier.
    core: bool = False
    # The first release with the op's API, if 2.6.2 lacks it. A run asks Paddle; `verify` reads this.
    since: str | None = None
    # An op that is named after its kernel judges that kernel in depth. Set this for one that is
    # not, if no other op is.
    own_kernel: bool = False
    # A wrapper, a layer or a sampler, which gets only the cases that are marked `thin`.
    thin: bool = False
    # A key of catalog.apis.FAMILIES; and the full names of the public APIs that its cases call.
    family: str = ""
    apis: tuple[str, ...] = ()

    @property
    def wraps(self) -> bool:
        """Whether it calls another op's kernel, which that op's cases judge in more depth."""
        return self.name != self.form.kernel and not self.own_kernel


@dataclass(frozen=True)
class Cell:
    """An op in one dtype, with one parameter set."""

    op: Op
    dtype: str
    params: Params

    @property
    def form(self) -> Form:
        return self.params.form or self.op.form

    @property
    def headline(self) -> bool:
        return self.params is self.op.params[0]

    @property
    def thorough(self) -> bool:
        return self.headline or self.params.thorough

    @property
    def wraps(self) -> bool:
        return self.op.wraps or self.form.kernel != self.op.form.kernel

    @property
    def kernel_dtype(self) -> str:
        return self.form.kernel_dtype or self.dtype

    @property
    def value_dtype(self) -> str:
        """The dtype of the values that are judged."""
        return self.form.view_dtype or part_of(self.form.returns or self.dtype)

    @property
    def law(self) -> Law:
        make = (self.dtype in COMPLEX and self.form.part_law) or self.form.law
        assert make, f"{self.op.name} has no distribution"
        return make(**self.params.values)

    def has(self, *traits: str) -> bool:
        return all(trait in self.op.traits for trait in traits)


def invalid(name: str, form: Form | None = None, **values: Any) -> Params:
    return Params(name, values, form=form, only="CONTRACT-INVALID")


def swept(
    name: str,
    values: Mapping[str, Any],
    form: Form | None = None,
    dtypes: tuple[str, ...] = DTYPES,
    ranks: tuple[int, ...] = Params.ranks,
) -> Params:
    """A set whose values are ranges of catalog.ranges, judged at seeded points and shapes.

    An argument that differs by element is a NumPy array of `shape`. The form's source may also use
    `rng` and the functions of stats.inputs; its view and rules may use `x`. Its law takes by name
    what it needs of the arguments and `shape`.
    """
    return Params(f"swept-{name}", values, dtypes, form, only="DIST-SWEEP", ranks=ranks)


def only_from(release: str, form: Form) -> Form:
    """The form of a call that older releases cannot make."""
    return replace(form, older=Older(until=release, serves=lambda **_: False, call=""))


def exact(**values: Any) -> Params:
    """Parameters that fp64 holds and fp32 does not."""
    return Params("needs-fp64", values, ("float64", "complex128"), only="DIST-PARAMETERS")


def edge(name: str, dtypes: tuple[str, ...] = DTYPES, **values: Any) -> Params:
    """Parameters that a kernel may refuse, but must not get wrong."""
    return Params(name, values, dtypes, only="RANGE-DTYPE", size=2**16)
