import os
import sys

from conformance.cli import main

# No command needs more, and a thread for each core would reserve memory that `ulimit -v` counts.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.exit(main())
