"""The files that a backend keeps: its profile and its goldens."""
