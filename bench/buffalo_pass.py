"""Prints the CPU seconds of one of buffalo's PLSA passes. It runs in buffalo's own environment.

Usage: buffalo_pass.py COUNTS.npz RANK PASSES
"""

import json
import os
import sys
import tempfile
import time
from typing import Any

import numpy as np
from scipy import sparse


def main() -> None:
    # Another module of the wheel names a BLAS routine that the wheel does not link.
    sys.setdlopenflags(os.RTLD_LAZY)
    from buffalo.algo._plsi import CyPLSI

    counts: Any = sparse.load_npz(sys.argv[1])
    rank, passes = int(sys.argv[2]), int(sys.argv[3])
    # Its C++ trainer alone: the Python class around it would add feeding and logging.
    trainer = CyPLSI()
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump({"d": rank, "random_seed": 1, "num_workers": 1}, file)
        file.flush()
        if not trainer.init(file.name.encode()):
            sys.exit("buffalo refused its options")
    factors = [np.zeros((count, rank), np.float32) for count in counts.shape]
    trainer.initialize_model(*factors)
    ends = counts.indptr[1:].astype(np.int64)

    def one_pass() -> None:
        trainer.reset()
        trainer.partial_update(0, len(ends), ends, counts.indices, counts.data)
        trainer.normalize(1.0, 1.0)  # Its default pseudo-counts.
        trainer.swap()

    one_pass()
    start = time.process_time()
    for _ in range(passes):
        one_pass()
    print((time.process_time() - start) / passes)


if __name__ == "__main__":
    main()
