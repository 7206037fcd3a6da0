"""What a section runs on: data, read or generated, and the programs beside Python."""

import gzip
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import io, sparse

Sparse: TypeAlias = "sparse.csr_matrix[np.float32]"

INTERACTION_SETS = "ml-latest-small", "lastfm", "citeulike", "movietweetings", "gowalla"
GOWALLA_SIZE = 29_858, 40_981, 810_128


class Timing(NamedTuple):
    """What lorank-jobs reports of one feature."""

    seconds: float
    pass_seconds: float
    bytes: float


@dataclass
class Setting:
    data: Path
    scratch: Path
    build: Path | None
    libmf: Path | None
    buffalo: Path | None
    release: Path | None
    only_sets: Sequence[str] | None
    rounds: int

    def sets(self, *names: str) -> list[str]:
        return [name for name in names if self.only_sets is None or name in self.only_sets]

    def matrix(self, name: str, part: str) -> Sparse:
        return _read(self.data / name / f"{part}.mtx.gz", binary=part in ("train", "test"))

    def parts(self, name: str) -> tuple[Sparse, Sparse]:
        return self.matrix(name, "train"), self.matrix(name, "test")

    def labels(self, name: str) -> list[str]:
        with gzip.open(self.data / name / "labels.txt.gz", "rt") as file:
            return file.read().splitlines()

    def for_command(self, name: str, matrix: Sparse) -> Path:
        path = self.scratch / f"{name}.mtx"
        io.mmwrite(path, matrix.astype(np.int32), symmetry="general")
        return path

    def for_c(self, name: str, matrix: Sparse) -> Path:
        """Three counts and then the three arrays, as lorank-jobs reads them."""
        path = self.scratch / f"{name}.csr"
        counts = np.array([*matrix.shape, matrix.nnz], np.int32)
        arrays = counts, matrix.indptr.astype("i4"), matrix.indices.astype("i4"), matrix.data
        path.write_bytes(b"".join(array.tobytes() for array in arrays))
        return path

    def _run(self, program: str, *arguments: object) -> "subprocess.CompletedProcess[str]":
        if self.build is None:
            raise SystemExit("this section needs --build")
        command = [str(word) for word in (self.build / program, *arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise SystemExit(f"{' '.join(command)}\n{result.stderr}")
        return result

    def through_c(
        self,
        matrix: Path,
        tags: Path,
        rank: int,
        passes: int,
        *features: str,
        isa: str = "best",
        workers: int = 1,
        blocks: int = 0,
    ) -> list[Timing]:
        options = rank, passes, isa, workers, blocks
        output = self._run("bench/lorank-jobs", matrix, tags, *options, *features).stdout
        return [Timing(*map(float, line.split())) for line in output.splitlines()]

    def pass_seconds(self, matrix: Path, rank: int, passes: int, feature: str) -> float:
        """The median pass or epoch of a fit, each timed by itself."""
        return self.through_c(matrix, matrix, rank, passes, feature)[0].pass_seconds

    def through_command(self, *arguments: object) -> tuple[float, float]:
        """The seconds of the whole process on one thread: those aside from reading, and reading."""
        start = time.perf_counter()
        notes = self._run("tools/lorank", *arguments, "--threads", 1).stderr
        seconds = time.perf_counter() - start
        reading = sum(map(float, re.findall(r"^reading took ([\d.]+) s", notes, re.MULTILINE)))
        return seconds - reading, reading


@cache
def _read(path: Path, binary: bool) -> Sparse:
    matrix: Sparse = sparse.csr_matrix(io.mmread(path, spmatrix=False), dtype=np.float32)
    return matrix.sign() if binary else matrix


@cache
def long_tailed(row_count: int, column_count: int, entry_count: int) -> Sparse:
    """Ones, with rows' lengths and columns' popularity log-normal. Repeats are drawn only once."""
    random = np.random.default_rng(row_count)

    def draw(count: int) -> Any:
        weights = random.lognormal(0, 1, count)
        return np.repeat(np.arange(count), random.multinomial(entry_count, weights / weights.sum()))

    places = draw(row_count), random.permutation(draw(column_count))
    ones = np.ones(entry_count, np.float32)
    matrix: Sparse = sparse.csr_matrix((ones, places), (row_count, column_count)).sign()
    return matrix


def like_gowalla(times: int) -> Sparse:
    return long_tailed(*(times * count for count in GOWALLA_SIZE))


def tags_for(matrix: Sparse) -> Sparse:
    """Made-up features: about five of a thousand tags for each column."""
    return long_tailed(matrix.shape[1], 1000, 5 * matrix.shape[1])


def dense_million() -> Sparse:
    """6,000 users with a million of 3,000 items, chosen by popularity, 32 tastes and noise."""
    random = np.random.default_rng(0)
    strengths = 1 / np.sqrt(np.arange(1, 33))
    tastes = random.normal(size=(6000, 32)) * strengths @ random.normal(size=(32, 3000))
    liking = 0.7 * tastes + 1.5 * random.normal(size=3000) + random.gumbel(size=tastes.shape)
    lengths = random.lognormal(0, 0.9, 6000)
    lengths = np.clip(lengths * 1e6 / lengths.sum(), 20, 2000).astype(int)
    least = np.sort(liking)[np.arange(6000), -lengths]
    return sparse.csr_matrix(liking >= least[:, None], dtype=np.float32)


def planted_topics(topic_count: int, seed: int) -> Sparse:
    """1,000 documents of 100 tokens over 1,000 terms, drawn as LDA assumes."""
    random = np.random.default_rng(seed)
    topics = random.dirichlet(np.full(1000, 0.05), topic_count)
    mixtures = random.dirichlet(np.full(topic_count, 0.2), 1000)
    return sparse.csr_matrix(random.multinomial(100, mixtures @ topics), dtype=np.float32)


def hold_out_documents(counts: Sparse) -> tuple[Sparse, Sparse]:
    """A random nine tenths of the documents and the rest, in the terms that the first part has."""
    order = np.random.default_rng(0).permutation(counts.shape[0])
    held, kept = np.split(order, [len(order) // 10])
    known = np.unique(counts[kept].indices)
    return counts[kept][:, known], counts[held][:, known]
