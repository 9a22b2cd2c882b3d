"""Everything that differs between Paddle's releases."""

from collections.abc import Collection
from functools import cache

from packaging.version import InvalidVersion, Version

from conformance.catalog.dtypes import BF16, C64, C128, F16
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
_API_SINCE = {"paddle.Generator": "3.3.1"}
# The first release in which Paddle's own devices have a kernel for a dtype.
_KERNEL_SINCE = {
    **{("cpu", "gaussian", dtype): "3.0.0" for dtype in (F16, BF16, C64, C128)},
    **{("cpu", "gaussian_inplace", dtype): "3.0.0" for dtype in (C64, C128)},
    **{("cpu", "uniform", dtype): "3.3.1" for dtype in (C64, C128)},
    **{("cpu", kernel, F16): "3.0.0" for kernel in ("uniform", "dropout")},
    **{(kind, "truncated_gaussian_random", BF16): "3.3.1" for kind in ("cpu", "gpu")},
    # XPU's source was read at this release only.
    **{
        ("xpu", k, dtype): "3.3.1"
        for k in ("gaussian", "gaussian_inplace")
        for dtype in (F16, BF16)
    },
    ("xpu", "gaussian_inplace", "float32"): "3.3.1",
}
# The CUDA model's minstd paths (truncated, and any op seed) were checked against this release only.
_MINSTD_SINCE = "3.3.1"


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
    since = OPS[name].since if name in OPS else _API_SINCE.get(name)
    return _reaches(version, since or OLDEST)


def has_kernel(kind: str, kernel: str, dtype: str, version: str) -> bool:
    return _reaches(version, _KERNEL_SINCE.get((kind, kernel, dtype), OLDEST))


def cuda_model_holds(op: str, op_seed: int, version: str) -> bool:
    minstd = op_seed or op == "truncated_gaussian_random"
    return not minstd or _reaches(version, _MINSTD_SINCE)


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
