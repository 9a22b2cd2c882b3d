"""Canonical dtype names, their groups and their aliases."""

F16, BF16, F32, F64 = "float16", "bfloat16", "float32", "float64"
C64, C128, I32, I64 = "complex64", "complex128", "int32", "int64"

HALF = (F16, BF16)
WIDE = (F32, F64)
REAL = HALF + WIDE
COMPLEX = (C64, C128)
FLOATING = REAL + COMPLEX
INTEGER = (I32, I64)
DTYPES = FLOATING + INTEGER

DTYPE_NAMES: dict[str, tuple[str, ...]] = {
    **{dtype: (dtype,) for dtype in DTYPES},
    "fp16": (F16,),
    "bf16": (BF16,),
    "fp32": (F32,),
    "fp64": (F64,),
    "complex": COMPLEX,
}
