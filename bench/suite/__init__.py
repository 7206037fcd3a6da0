"""The whole-job benchmarks. bench/run installs what they need."""

import os

# Before NumPy loads. Every peer gets one thread, and a BLAS that detects the CPU for itself.
for variable in "OMP", "OPENBLAS", "MKL", "NUMBA":
    os.environ[f"{variable}_NUM_THREADS"] = "1"
for variable in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
    os.environ.pop(variable, None)
