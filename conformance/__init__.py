"""Decides whether a PaddlePaddle backend's random kernels are correct and reproducible."""

__version__ = "0.1.0"
