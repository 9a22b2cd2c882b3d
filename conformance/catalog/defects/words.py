"""What the records of several defects say alike."""

from typing import Any

from conformance.catalog.defects.record import EXAMPLE_CUDA
from conformance.catalog.releases import between

TRUNCATED = "truncated_gaussian_random"
ALL = between()
ON_CUDA_TOO = (EXAMPLE_CUDA,)
# Defects of the CUDA layer were seen on an H100, in Paddle's own code built into a plug-in. No
# paddlepaddle-gpu wheel was run on a card, so there they are unconfirmed, and a pass is never stale.
# examples/cuda_backend has these, since it calls the same header as Paddle's kernels.
IN_THE_EXAMPLE: dict[str, Any] = {"strict_on": (EXAMPLE_CUDA,)}
# These were seen with Paddle's truncated kernel built into it in place of its own.
IN_PADDLES_KERNEL: dict[str, Any] = {"strict_on": (), "seen_on": (EXAMPLE_CUDA,)}
# These were seen with a copy of Paddle's kernel that is not known to be any release's. They are
# unconfirmed everywhere.
IN_UNDATED_SOURCE: dict[str, Any] = {"strict_on": (), "undated": True}
# Starts the snippets that draw a truncated normal.
TRUNCATE = """def truncated(n, dtype="float32", seed=0, **bounds):
    w = paddle.empty([n], dtype)
    paddle.nn.initializer.TruncatedNormalInitializer(seed=seed, **bounds)(w)
    return w.numpy()

"""
