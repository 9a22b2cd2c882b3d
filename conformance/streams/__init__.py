"""Executable models of Paddle's generators: what a seed must give, computed without Paddle."""

from conformance.streams.cpu import CpuStream
from conformance.streams.cuda import Card, CudaStream
from conformance.streams.output import Output

__all__ = ["Card", "CpuStream", "CudaStream", "Output"]
