"""A released name. The defects are now kept by subject."""

from conformance.catalog.defects.released import by_letters

__getattr__ = by_letters("O")
