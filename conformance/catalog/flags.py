"""Paddle's flags that touch random ops, views, graphs or oneDNN, and what the suite does about them.

A flag is written as NAME=VALUE, with 1 and 0 for true and false.
"""

import re
from typing import NamedTuple

from conformance.catalog.needs import VIEWS

NO_STRIDES = "FLAGS_use_stride_kernel=0"
ONEDNN = ("FLAGS_use_onednn=1", "FLAGS_use_mkldnn=1")
OLD_IR = "FLAGS_enable_pir_api=0"

# A report, its header and its reproductions name each of these that is set.
RELEVANT = re.compile(
    r"FLAGS_(\w*(rng|random|determin|accuracy_compatible|stride|onednn|mkldnn|cinn|dy2st|fallback"
    r"|nan_inf|inplace|_pir_|grad|kp_kernel)\w*|(prim|pir|new_executor)_\w+|set_to_1d)"
)
# A build or a plug-in may change these by itself, so Paddle is asked for them.
USUAL = {"FLAGS_use_stride_kernel": "1", "FLAGS_use_onednn": "0", "FLAGS_use_mkldnn": "0"}
# The suite sets these in its own processes, and says why.
OVERRIDDEN = {
    "FLAGS_check_nan_inf": (False, "cases pass NaN on purpose, and look for it themselves"),
    "FLAGS_enable_api_kernel_fallback": (True, "only the kernel under test must run on the device"),
}

# MKL picks its code by processor, and an fp64 softmax on Intel's then differs from one on AMD's in
# the last bit. This is its mode for the same results everywhere.
PORTABLE_MKL = ("MKL_CBWR", "COMPATIBLE")


class Gap(NamedTuple):
    """Cases that are `unsupported` while a flag is set. An empty field allows any."""

    flag: str
    why: str
    need: str = ""
    op: str = ""
    check: str = ""
    but_check: str = ""
    since: str = ""


GAPS = (
    Gap(NO_STRIDES, "slices are copies", need=VIEWS),
    # 2.6.2 accepts the call, and can then write past the tensor's end. A square is safe.
    Gap(NO_STRIDES, "transpose_ needs strides", op="transpose", but_check="square"),
    Gap(NO_STRIDES, "transpose_ needs strides", op="transpose", since="3.0.0"),
    *(
        Gap(flag, "graphs round exp unlike eager mode", op="log_normal", check="equals-eager")
        for flag in ONEDNN
    ),
    *(
        Gap(flag, "a loaded model dies of F1", check=f"four-runs-{way}")
        for flag in ONEDNN
        for way in ("loaded", "predictor")
    ),
)


def gaps_of(flag: str) -> list[str]:
    return list(dict.fromkeys(gap.why for gap in GAPS if gap.flag == flag))


def described(flag: str) -> str:
    """The flag, and what the suite does about it."""
    name, _, value = flag.partition("=")
    if gaps := gaps_of(flag):
        return f"{flag}: {' and '.join(gaps)}, so the cases that need this are unsupported"
    if name in OVERRIDDEN and value != str(int(OVERRIDDEN[name][0])):
        return f"{flag}: the suite does not use this, since {OVERRIDDEN[name][1]}"
    return f"{flag}: the cases run with it"
