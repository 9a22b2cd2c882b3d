"""Lists cases, runs them in kernel processes, and decides their outcomes. It needs no pytest."""
