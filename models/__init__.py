"""Networks and count models that know nothing of chat."""

import os

# Our numpy products are tiny, and between them OpenBLAS's other threads would spin on the cores that the networks need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
