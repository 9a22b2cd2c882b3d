"""Distributions, rounding, streaming summaries and tests. NumPy and SciPy only."""
