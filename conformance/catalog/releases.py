"""Everything that differs between Paddle's releases."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from conformance.catalog.dtypes import BF16, C64, C128, F16, F32
from conformance.catalog.op import Cell, Form
from conformance.catalog.ops import OPS

# The releases that the suite was run on, and the commits of their official wheels.
RELEASES = {
    "2.6.2": "8ce0de584c570589117e403322f3d1a0de6554e5",
    "3.0.0": "6ed5dd3833c32c3b21e14b1fb1a71f5a535a0fcc",
    "3.1.1": "0cd8342db88f96ef57398e888b050b5077ae6e73",
    "3.2.2": "d90d3ad913b1f13a258af5e8c035e389282ccbac",
    "3.3.1": "7688495538f4d6c1893f084dd238a402e8f68ab6",
}
OLDEST, *_, NEWEST = RELEASES
PLATFORM = "linux-x86_64-libstdc++"

# The first release with each API that a case uses, and that is no op's.
API_SINCE = {
    "paddle.Generator": "3.3.1",
    "paddle.manual_seed": "3.3.1",
    "paddle.incubate.register_rng_state_as_index": "3.0.0",
}
# The first release in which Paddle's own devices have a kernel for a dtype.
_KERNEL_SINCE: dict[tuple[str, str, str], str | None] = {
    **{("cpu", "gaussian", dtype): "3.0.0" for dtype in (F16, BF16, C64, C128)},
    **{("cpu", "gaussian_inplace", dtype): "3.0.0" for dtype in (C64, C128)},
    **{("cpu", "uniform", dtype): "3.3.1" for dtype in (C64, C128)},
    **{("cpu", kernel, F16): "3.0.0" for kernel in ("uniform", "dropout")},
    **{(kind, "truncated_gaussian_random", BF16): "3.3.1" for kind in ("cpu", "gpu")},
    # XPU's source was read at this release only.
    **{("xpu", "gaussian", dtype): "3.3.1" for dtype in (F16, BF16)},
    # Pull 76874 added it in December 2025, for one generation of cards. No release is known to have it.
    ("xpu", "gaussian_inplace", F32): None,
}
# The CUDA model was checked against this release only, but for these ops with no op seed.
_MODEL_SINCE = "3.3.1"
# The CPU model holds from here on: the fp16 streams were different before.
CPU_MODEL_SINCE = "3.2.2"
_MODELLED_IN_ALL = (
    "gaussian",
    "gaussian_inplace",
    "random",
    "randint",
    "uniform",
    "uniform_inplace",
)


class Change(NamedTuple):
    """A pull request that changed a stream after the newest release. No dtypes: all."""

    pull: int
    what: str
    engines: tuple[str, ...]
    # Names of ops, or of the kernels that they call.
    ops: tuple[str, ...]
    dtypes: tuple[str, ...] = ()


_KAIMING = ("initializer_kaiming_normal", "initializer_kaiming_uniform")
LATER_CHANGES = (
    Change(79703, "the kernel is Philox with rejection", ("cuda",), ("truncated_gaussian_random",)),
    Change(
        79130,
        "a value that rounds to max becomes min",
        ("cuda",),
        ("uniform", "uniform_inplace"),
        (F16, BF16),
    ),
    Change(
        79292,
        "gaussian and Kaiming values change",
        ("cpu", "cuda"),
        ("gaussian", "gaussian_inplace", *_KAIMING),
    ),
    Change(78614, "a flag selects a new algorithm", ("cpu",), ("randperm",)),
)


@cache
def rank(version: str) -> tuple[bool, Version]:
    """Orders versions. A release candidate counts as its release.

    A development build calls itself 0.0.0. It comes last, as does a version that cannot be parsed.
    """
    try:
        number = Version(Version(version).base_version)
    except InvalidVersion:
        number = Version("0")
    return not any(number.release), number


def held_to(version: str, known: Collection[str] = RELEASES) -> tuple[str, ...]:
    """The known release that a Paddle version is judged as, or the two that it lies between."""
    if version in known:
        return (version,)
    ordered = sorted(known, key=rank)
    before = [name for name in ordered if rank(name) <= rank(version)]
    after = [name for name in ordered if rank(name) >= rank(version)]
    return tuple(dict.fromkeys(before[-1:] + after[:1]))


def between(first: str = OLDEST, last: str = NEWEST) -> tuple[str, ...]:
    return tuple(name for name in RELEASES if rank(first) <= rank(name) <= rank(last))


def has_api(name: str, version: str) -> bool:
    """By what the known releases have. A run does not use this: it asks Paddle."""
    since = OPS[name].since if name in OPS else API_SINCE.get(name)
    return _reaches(version, since or OLDEST)


def has_kernel(kind: str, kernel: str, dtype: str, version: str) -> bool:
    since = _KERNEL_SINCE.get((kind, kernel, dtype), OLDEST)
    return since is not None and _reaches(version, since)


def cuda_model_holds(op: str, op_seed: int, version: str) -> bool:
    return (op in _MODELLED_IN_ALL and not op_seed) or _reaches(version, _MODEL_SINCE)


def later_changes(cell: Cell, engine: str | None) -> list[Change]:
    """Those that may have changed this cell's stream."""
    return [
        change
        for change in LATER_CHANGES
        if engine in change.engines
        and {cell.op.name, cell.form.kernel} & set(change.ops)
        and cell.dtype in (change.dtypes or cell.op.dtypes)
    ]


def form_in(cell: Cell, version: str) -> Form | None:
    """The cell's call as this version spells it, or None if it has no such call."""
    form = cell.form
    if not has_api(cell.op.name, version):
        return None
    if form.older and not _reaches(version, form.older.until):
        return form.as_older(cell.params.values)
    return form


def _reaches(version: str, release: str) -> bool:
    return rank(held_to(version)[0]) >= rank(release)
