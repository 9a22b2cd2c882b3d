"""Plain functions that drive Paddle.

Reproductions print them, so they use only paddle, NumPy, the standard library and each other, and
import other functions by name. Arguments such as `draw` and `apply` come from backend.calls.
"""
