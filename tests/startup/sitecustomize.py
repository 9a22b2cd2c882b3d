"""The tests start hundreds of Pythons, and each would spend a tenth of its time seeking garbage."""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
