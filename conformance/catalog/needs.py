"""What a case may need besides its op's kernel. Must-pass lists hold these words."""

BACKWARD = "backward"
# The kernel of the op's out-of-place form.
TWIN = "twin"
# The float32 uniform kernel, which may run on the CPU.
UNIFORM = "uniform"
# Every step of the op's call runs on the device.
NO_FALLBACK = "no fallback"
# The case is about an op whose kernel is not on the device.
FALLBACK = "fallback"
# A slice shares memory with its base.
VIEWS = "views"
SECOND_CARD = "cards"
# Several processes that can meet on loopback.
RANKS = "ranks"
GENERATOR = "paddle.Generator"

# A need may also be the full name of an API that some releases lack.


def on_device(kernel: str, dtype: str = "float32") -> str:
    """For a case with no op: a random kernel that must run on the device."""
    return f"kernel {kernel} {dtype}"


# Without these a device cannot fill a strided view. They never fall back to the CPU.
STRIDED_HELPERS = ("contiguous", "strided_copy")

# By "requirement/check": the words above, and the helper kernels that the check itself calls.
# Each case's declaration adds its own.
NEEDS: dict[str, tuple[str, ...]] = {}
HELPERS: dict[str, tuple[str, ...]] = {}
