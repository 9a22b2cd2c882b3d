"""A device as data: how Paddle reaches it, and what was found on it."""

from dataclasses import dataclass, field

from conformance.catalog.dtypes import BF16, F32
from conformance.streams.grid import BLOCK, Card

# Every backend must have these, with or without a profile.
MANDATORY = tuple((op, F32) for op in ("gaussian", "gaussian_inplace", "truncated_gaussian_random"))


@dataclass(frozen=True)
class Kind:
    """A kind of device. Source fields may use `paddle`, and {kind} for a plug-in's name."""

    # Its names in the kernel registry.
    backends: tuple[str, ...]
    count: str
    # The variable that sends listed kernels to the CPU.
    black_list: str | None = None
    # Source for the properties of card {index}.
    properties: str | None = None
    # Source for the generation of card {index}, and for a function from an op's name and a
    # generation to its dtypes there. Any other dtype runs on the CPU, even with the fallback off.
    generation: str | None = None
    op_list: str | None = None
    # Whose code its kernels are, as a layer of known defects: for all under None, or by kernel.
    engines: dict[str | None, str] = field(default_factory=dict)
    # Backward kernels that Paddle does not ship for it.
    no_backward: tuple[str, ...] = ()
    synchronize: str | None = "paddle.device.synchronize"


_CORE = "paddle.base.core"
KINDS = {
    "cpu": Kind(
        ("CPU",), "1", engines={None: "cpu"}, no_backward=("rrelu_grad float16",), synchronize=None
    ),
    "gpu": Kind(
        ("GPU", "GPUDNN"),
        f"{_CORE}.get_cuda_device_count() if paddle.is_compiled_with_cuda() else 0",
        properties="paddle.device.cuda.get_device_properties({index})",
        engines={None: "cuda"},
    ),
    "xpu": Kind(
        ("XPU", "KPS"),
        f"{_CORE}.get_xpu_device_count() if paddle.is_compiled_with_xpu() else 0",
        black_list="XPU_BLACK_LIST",
        generation=f"{_CORE}.get_xpu_device_version({{index}})",
        op_list=f"{_CORE}.get_xpu_device_op_support_types",
        # The truncated kernel runs the CPU's code on the host, and two more have host code of their
        # own. The others key a closed generator with a word from the host's engine.
        engines={
            None: "xpu",
            "truncated_gaussian_random": "cpu",
            "randperm": "xpu-host",
            "uniform_inplace": "xpu-host",
        },
        no_backward=tuple(f"gaussian_inplace_grad {t}" for t in ("float16", "bfloat16", "float32")),
    ),
}
PLUGIN = Kind(
    ("{kind}", "CUSTOM"),
    f"{_CORE}.get_custom_device_count({{kind!r}})",
    black_list="CUSTOM_DEVICE_BLACK_LIST",
    properties=f"{_CORE}.get_device_properties({{kind!r}}, {{index}})",
)


def threads_per_multiprocessor(major: int, minor: int) -> int:
    """By CUDA compute capability, since Paddle does not report it."""
    if (major, minor) == (7, 5):
        return 1024
    return 1536 if (major == 8 and minor >= 6) or major >= 11 else 2048


@dataclass(frozen=True)
class Device:
    kind: str
    index: int = 0
    # How many cards of this kind the host has.
    cards: int = 1
    card: str = ""
    memory: int = 0
    multiprocessors: int = 0
    threads_per_multiprocessor: int = 0
    # The dtypes of each kernel of interest that is registered for it.
    kernels: dict[str, list[str]] = field(default_factory=dict)
    # For a kernel of the catalog, names that only this device has and that look like it.
    near_misses: dict[str, list[str]] = field(default_factory=dict)
    black_listed: list[str] = field(default_factory=list)
    # Dtypes that the card cannot compute in, whatever is registered.
    lacks: list[str] = field(default_factory=list)
    # Registered dtypes of a kernel that the op list of the card's generation leaves out.
    unlisted: dict[str, list[str]] = field(default_factory=dict)
    # A ROCm build says "gpu" too, but has a generator of its own.
    rocm: bool = False
    # Those of catalog.flags that are set, as NAME=VALUE.
    flags: list[str] = field(default_factory=list)
    # With FLAGS_deterministic_rng, in a build that has it: the most blocks in a launch.
    fixed_grid: int = 0
    # Whether to_static can compile for it with CINN.
    cinn: bool = False
    # Kernels that this build of Paddle cannot call, even if they are registered.
    uncallable: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return "cpu" if self.kind == "cpu" else f"{self.kind}:{self.index}"

    @property
    def traits(self) -> Kind:
        return KINDS.get(self.kind, PLUGIN)

    @property
    def family(self) -> str | None:
        return None if self.kind in KINDS else "plugin"

    @property
    def geometry(self) -> Card | None:
        """What the model of Paddle's CUDA stream needs to know, if this is a CUDA card."""
        if not self.multiprocessors:
            return None
        return Card(self.multiprocessors, self.threads_per_multiprocessor, self.fixed_grid)

    @property
    def boundaries(self) -> list[int]:
        """Sizes around one block and, on a CUDA card, around one and four rows of its grid."""
        grid = self.fixed_grid * BLOCK or self.multiprocessors * self.threads_per_multiprocessor
        return [size + step for size in (BLOCK, grid, 4 * grid) if size for step in (-1, 0, 1)]

    @property
    def backends(self) -> list[str]:
        return [self.source(name) for name in self.traits.backends]

    def source(self, template: str) -> str:
        return template.format(kind=self.kind, index=self.index)

    def why_not(self, kernel: str, dtype: str) -> str | None:
        """Why a call to this kernel would not run on the device."""
        if dtype in self.lacks:
            return f"this card has no {dtype}"
        if kernel.startswith("flash") and BF16 in self.lacks:
            return "flash attention needs compute capability 8"
        if dtype not in self.kernels.get(kernel, ()):
            near = " and ".join(map(repr, self.near_misses.get(kernel, ())))
            hint = f"; the registry has {near}: misspelt?" if near else ""
            return f"no {dtype} kernel {kernel!r} is registered for {self.kind}{hint}"
        if dtype in self.unlisted.get(kernel, ()):
            return f"the op list of {self.card} has no {dtype} {kernel!r}, so it runs on the CPU"
        if kernel in self.uncallable:
            return f"this build of Paddle cannot call {kernel!r}"
        if kernel in self.black_listed:
            return f"{self.traits.black_list} sends {kernel!r} to the CPU"
        return None
