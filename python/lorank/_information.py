"""How much of a matrix's information a factorisation leaves over, in nats."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._abi import ffi, lib
from ._calls import CData, Workspace, floats
from ._corpus import FromCounts, FromText
from ._matrix import Matrix, MatrixLike, dense
from ._plsa import PLSA, Documents
from ._terms import strings_of


@dataclass(frozen=True, eq=False)
class Curve:
    """PLSA at several ranks, fitted to most of the tokens. Each array has a value for each rank."""

    ranks: NDArray[np.int64]
    excess_information: NDArray[np.float64]
    explained: NDArray[np.float64]
    held_out_perplexity: NDArray[np.float64]
    suggested_rank: int
    mutual_information: float


def _score(counts: Matrix, rank: int, rows: CData, columns: CData) -> CData:
    fit = ffi.new("lorank_fit*")
    Workspace(None).call(lib.lorank_matrix_score, counts.c, rank, rows, columns, fit)
    return fit


def mutual_information(X: MatrixLike) -> float:
    """The mutual information between the rows and the columns of a matrix of counts."""
    return float(_score(Matrix(X), 0, ffi.NULL, ffi.NULL).mutual_information)


def excess_information(X: MatrixLike, W: ArrayLike, H: ArrayLike) -> float:
    """What non-negative W (rows x rank) and H (rank x columns) leave over, as from NMF.

    W @ H is first divided by its total. Scale PLSA's mixtures by their documents' lengths.
    """
    counts = Matrix(X)
    rows, columns = dense(W), dense(np.transpose(H))
    rank = rows.shape[1]
    if (len(rows), len(columns)) != counts.shape or columns.shape[1] != rank or rank == 0:
        raise ValueError(f"W is {rows.shape} and H is {columns.T.shape}, but X is {counts.shape}")
    return float(_score(counts, rank, floats(rows), floats(columns)).excess_information)


def information_curve(X: Documents, ranks: Iterable[int] | None = None, **settings: Any) -> Curve:
    """Fits PLSA at each rank, or at 1, 2, 4 and so on, and suggests one from held-out tokens.

    X and `settings` are as for PLSA.
    """
    plsa, strings = PLSA(**settings), strings_of(X)
    counts = (FromCounts(X, None) if strings is None else FromText(strings, None, plsa)).counts
    data = ffi.new("lorank_curve_input*", {"counts": counts.c})
    if ranks is not None:
        data.ranks = wanted = ffi.new("uint32_t[]", list(ranks))
        data.rank_count = len(wanted)
    result, workspace = ffi.new("lorank_curve_result*"), Workspace(plsa.n_jobs)
    workspace.finish(lib.lorank_curve_step, plsa._options(), data, result)
    points = result.points[0 : result.point_count]
    return Curve(
        ranks=np.array([point.rank for point in points]),
        excess_information=np.array([point.training.excess_information for point in points]),
        explained=np.array([point.training.explained for point in points]),
        held_out_perplexity=np.array([point.held_out.perplexity for point in points]),
        suggested_rank=result.suggested_rank,
        mutual_information=result.mutual_information,
    )
