"""Each side of a comparison, behind one small interface. Peers are imported when first used."""

import ctypes
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

import lorank

from .setting import Setting, Sparse
from .timing import median_gap, seconds


class Pairwise(Protocol):
    """Textbook BPR on one thread."""

    updates_per_epoch: float

    def fit(self, epochs: int) -> float:
        """Returns the CPU seconds of the median epoch."""

    def model(self) -> lorank.BPR:
        """As the last fit left it."""


class LorankBPR:
    """Timed through C, as a callback in Python would copy the model after each epoch."""

    def __init__(self, train: Sparse, rank: int, setting: Setting) -> None:
        self._train, self._rank, self._setting = train, rank, setting
        self._path = setting.for_c("train", train)
        self.updates_per_epoch = 0.0

    def fit(self, epochs: int) -> float:
        self._model = lorank.BPR(self._rank, candidates=1, iterations=epochs)
        self._model.fit(self._train, show_progress=False)
        self.updates_per_epoch = self._model.update_count / epochs
        return self._setting.pass_seconds(self._path, self._rank, epochs, "bpr-textbook")

    def model(self) -> lorank.BPR:
        return self._model


class ImplicitBPR:
    """It skips a draw whose negative the user has, and those are not counted as applied."""

    def __init__(self, train: Sparse, rank: int) -> None:
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        self._train = train
        self._make = partial(BayesianPersonalizedRanking, rank, num_threads=1, random_state=1)
        self.updates_per_epoch = 0.0

    def fit(self, epochs: int) -> float:
        ends: dict[float, int] = {}  # When each epoch ended, and how many draws it skipped.
        self._model = self._make(iterations=epochs)
        self._model.fit(
            self._train, False, lambda *report: ends.update({time.process_time(): report[3]})
        )
        self.updates_per_epoch = self._train.nnz - sum(ends.values()) / epochs
        return median_gap(list(ends))

    def model(self) -> lorank.BPR:
        return lorank.BPR.from_factors(self._model.user_factors, self._model.item_factors)


class LibmfBPR:
    """It does not check its negatives, so every draw is applied."""

    def __init__(self, train: Sparse, rank: int, program: Path, folder: Path) -> None:
        self._shape, self._rank, self._folder = train.shape, rank, folder
        self._command = [str(program), *f"-f 10 -k {rank} -l2 0.01 -s 1".split()]
        self.updates_per_epoch = float(train.nnz)
        pairs = zip(*(places.tolist() for places in train.nonzero()), strict=True)
        (folder / "libmf.txt").write_text("".join(f"{user} {item} 1\n" for user, item in pairs))

    def _start(self, output: Path) -> "subprocess.Popen[str]":
        files = str(self._folder / "libmf.txt"), str(output)
        command = [*self._command, "-t", str(self._epochs), *files]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def fit(self, epochs: int) -> float:
        # It prints a numbered line after each epoch. Given a folder to write to, it saves nothing.
        self._epochs = epochs
        with self._start(self._folder) as program:
            clock = ctypes.c_int()
            ctypes.CDLL(None).clock_getcpuclockid(program.pid, ctypes.byref(clock))
            lines = (line for line in program.stdout or () if line[:4].strip().isdigit())
            ends = [time.clock_gettime(clock.value) for _ in lines]
        if len(ends) != epochs:
            raise RuntimeError("LIBMF did not finish training")
        return median_gap(ends)

    def model(self) -> lorank.BPR:
        path = self._folder / "libmf-model.txt"
        self._start(path).communicate()
        with path.open() as file:
            header = dict(next(file).split() for _ in range(5))
            rows = np.loadtxt(file, np.float32, usecols=range(2, 2 + self._rank))
        # It knows nothing of rows and columns past the last that has an entry.
        users, items = (
            np.pad(part, ((0, count - len(part)), (0, 0)))
            for part, count in zip(np.split(rows, [int(header["m"])]), self._shape, strict=True)
        )
        return lorank.BPR.from_factors(users, items)


def implicit_als(
    train: Sparse, alpha: float, penalty: float, iterations: int, seed: int
) -> lorank.BPR:
    from implicit.cpu.als import AlternatingLeastSquares

    model = AlternatingLeastSquares(
        64, penalty, alpha, iterations=iterations, num_threads=1, random_state=seed
    )
    model.fit(train, show_progress=False)
    return lorank.BPR.from_factors(model.user_factors, model.item_factors)


def irspack_als(
    train: Sparse, alpha: float, penalty: float, iterations: int, seed: int
) -> lorank.BPR:
    """The same objective, in which it weighs the pairs that a user has as 1 more than the rest."""
    from irspack import IALSRecommender

    model = IALSRecommender(
        train,
        n_components=64,
        alpha0=1 / (alpha - 1),
        reg=penalty / (alpha - 1),
        nu=0,
        loss_type="ORIGINAL",
        train_epochs=iterations,
        random_seed=seed,
        n_threads=1,
    ).learn()
    return lorank.BPR.from_factors(model.get_user_embedding(), model.get_item_embedding())


def rp3_beta(train: Sparse, beta: float, kept: int) -> Any:
    from irspack import RP3betaRecommender

    return RP3betaRecommender(train, beta=beta, top_k=kept, n_threads=1).learn().W


def ease(train: Sparse, penalty: float) -> Any:
    """Steck's closed form, in float32 and by Cholesky's factors."""
    gram = (train.T @ train).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    upper = np.triu(lapack.spotri(lapack.spotrf(gram.T, overwrite_a=True)[0], overwrite_c=True)[0])
    weights = (upper + upper.T) / -upper.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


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


def item_searches(items: Any) -> dict[str, Callable[[Any], Any]]:
    """Indexes of the item factors. Each gives the top ten for a batch of user vectors."""
    import faiss
    import scann

    count, rank = items.shape
    flat = faiss.IndexFlatIP(rank)
    quick = faiss.index_factory(rank, f"PQ{rank // 2}x4fs,RFlat", faiss.METRIC_INNER_PRODUCT)
    quick.k_factor = 10
    quick.train(items)
    for index in flat, quick:
        index.add(items)
    leaves = int(count**0.5)
    builder = scann.scann_ops_pybind.builder(items, 10, "dot_product").tree(leaves, leaves // 5)
    searcher = builder.score_ah(2, anisotropic_quantization_threshold=0.2).reorder(100).build()
    return {
        "faiss flat": lambda users: flat.search(users, 10)[1],
        "faiss fast-scan": lambda users: quick.search(users, 10)[1],
        "ScaNN": lambda users: searcher.search_batched(users)[0],
    }
