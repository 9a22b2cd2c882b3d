"""Defects that give wrong values. Each names the wrong distribution that follows from its cause."""

from conformance.catalog.defects.values import counts, dirichlet, integers, rounding, truncated

DEFECTS = [
    defect
    for module in (counts, dirichlet, integers, rounding, truncated)
    for defect in module.DEFECTS
]
