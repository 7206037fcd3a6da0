"""Each side of a comparison, behind one small interface. Peers are imported when first used."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from scipy import sparse

import lorank

from .setting import Sparse
from .timing import seconds


class Pairwise(Protocol):
    """Textbook BPR on one thread."""

    updates_per_epoch: float

    def fit(self, epochs: int) -> None: ...

    def model(self) -> lorank.BPR:
        """As the last fit left it."""


class LorankBPR:
    def __init__(self, train: Sparse, rank: int) -> None:
        self._train = train
        self._model = lorank.BPR(rank, candidates=1, num_threads=1)
        self.updates_per_epoch = 0.0

    def fit(self, epochs: int) -> None:
        self._model.iterations = epochs
        self._model.fit(self._train, show_progress=False)
        self.updates_per_epoch = self._model.update_count / epochs

    def model(self) -> lorank.BPR:
        return self._model


class ImplicitBPR:
    """It skips a draw whose negative the user has, and those are not counted as applied."""

    def __init__(self, train: Sparse, rank: int) -> None:
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        self._train = train
        self._make = partial(BayesianPersonalizedRanking, rank, num_threads=1, random_state=1)
        self.updates_per_epoch = 0.0

    def fit(self, epochs: int) -> None:
        skipped: list[int] = []
        self._model = self._make(iterations=epochs)
        self._model.fit(self._train, False, lambda *report: skipped.append(report[3]))
        self.updates_per_epoch = self._train.nnz - sum(skipped) / epochs

    def model(self) -> lorank.BPR:
        return lorank.BPR.from_factors(self._model.user_factors, self._model.item_factors)


class LibmfBPR:
    """It does not check its negatives, so every draw is applied."""

    def __init__(self, train: Sparse, rank: int, program: Path, folder: Path) -> None:
        self._shape, self._rank, self._folder = train.shape, rank, folder
        self._command = [str(program), *f"-f 10 -k {rank} -l2 0.01 -s 1 --quiet".split()]
        self.updates_per_epoch = float(train.nnz)
        pairs = zip(*(places.tolist() for places in train.nonzero()), strict=True)
        (folder / "libmf.txt").write_text("".join(f"{user} {item} 1\n" for user, item in pairs))

    def _train(self, output: Path) -> str:
        files = str(self._folder / "libmf.txt"), str(output)
        command = [*self._command, "-t", str(self._epochs), *files]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout

    def fit(self, epochs: int) -> None:
        # Printing the model can take longer than training it, and would blur the difference of two
        # runs. Given a folder to write to, the program trains, says that it cannot save, and ends.
        self._epochs = epochs
        if "cannot save" not in (message := self._train(self._folder)):
            raise RuntimeError(f"LIBMF did not finish training: {message}")

    def model(self) -> lorank.BPR:
        path = self._folder / "libmf-model.txt"
        self._train(path)
        with path.open() as file:
            header = dict(next(file).split() for _ in range(5))
            rows = np.loadtxt(file, np.float32, usecols=range(2, 2 + self._rank))
        # It knows nothing of rows and columns past the last that has an entry.
        users, items = (
            np.pad(part, ((0, count - len(part)), (0, 0)))
            for part, count in zip(np.split(rows, [int(header["m"])]), self._shape, strict=True)
        )
        return lorank.BPR.from_factors(users, items)


def enstop_pass(counts: Sparse, rank: int) -> Callable[[], float]:
    """Times the E-step and M-step of enstop's loop, compiled, without its likelihood test."""
    vars(np)["float"] = float  # It still uses this alias.
    if spec := find_spec("enstop"):
        # Its __init__ compiles UMAP, which takes most of a minute and has no part in PLSA.
        sys.modules.setdefault("enstop", module_from_spec(spec))
    plsa = import_module("enstop.plsa")

    entries = counts.tocoo()
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.ones(counts.shape[1]), rank).astype(np.float32)
    mixtures = random.dirichlet(np.ones(rank), counts.shape[0]).astype(np.float32)
    shares = np.ones((counts.nnz, rank), np.float32)
    state = entries.row, entries.col, entries.data, topics, mixtures, shares
    sums = np.zeros(rank, np.float32), np.zeros(counts.shape[0], np.float32)

    def one_pass() -> None:
        plsa.plsa_e_step(*state, 1e-32)
        plsa.plsa_m_step(*state, *sums)

    one_pass()
    return lambda: seconds(one_pass)


def buffalo_pass(counts: Sparse, rank: int, python: Path, folder: Path) -> Callable[[], float]:
    sparse.save_npz(folder / "buffalo.npz", counts, compressed=False)
    script = Path(__file__).parents[1] / "buffalo_pass.py"
    command: list[Any] = [python, script, folder / "buffalo.npz", str(rank), "2"]
    return lambda: float(subprocess.check_output(command).split()[-1])
