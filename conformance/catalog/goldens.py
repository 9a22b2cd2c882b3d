"""The released name of `conformance.storage.goldens`."""

from conformance.moved import moved_to

__getattr__ = moved_to("conformance.storage.goldens")
