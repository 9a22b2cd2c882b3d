"""Power, false alarms and speed. Run each from a checkout: python -m benchmarks.power."""
