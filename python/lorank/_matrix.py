"""From SciPy's and NumPy's arrays to the library's, and back. The caller's are only read."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ._abi import ffi, lib
from ._calls import BadMatrixError, CData, Floats, budgets, copy_out, floats, indices

MatrixLike: TypeAlias = "ArrayLike | sparse.sparray[Any, Any] | sparse.spmatrix[Any]"
Sparse: TypeAlias = "sparse.csr_matrix[np.float32]"
Rows: TypeAlias = NDArray[np.int32]

FIRST_BATCH = 1024  # Rows that keep every thread busy, and are still soon done.
_INT32 = np.dtype(np.int32)


def _narrow(array: NDArray[Any]) -> Rows:
    """As int32, with what does not fit kept out of range, for the library to refuse."""
    if array.dtype != _INT32:
        array = np.minimum(array.astype(np.uint64), lib.LORANK_MAX_ENTRIES)
    return np.ascontiguousarray(array, _INT32)


def _real(values: NDArray[Any], dtype: type) -> NDArray[Any]:
    if values.dtype.kind in "cSU":
        raise ValueError(f"values must be real numbers, not {values.dtype}")
    return np.ascontiguousarray(values, dtype)


def _check_offsets(matrix: Any) -> None:
    """SciPy follows offsets unchecked, so this comes before any of its routines."""
    offsets = matrix.indptr
    wrong = (offsets[1:] < offsets[:-1]) | (offsets[1:] > len(matrix.indices))
    if wrong.any():
        line = "column" if matrix.format == "csc" else "row"
        raise BadMatrixError(f"{line} {wrong.argmax()}: offsets fall or pass the entry count")


def _is_one_tidy_row(rows: Any) -> bool:
    """For one history, this is much quicker than asking SciPy."""
    columns = rows.indices
    if (rows.shape[0], len(rows.indptr), len(rows.data)) != (1, 2, len(columns)):
        return False
    return bool((columns[1:] > columns[:-1]).all() and rows.data.all())


def _tidy(given: Any) -> Any:
    """Sparse rows with rising columns and no zeros. Repeats are added up, in double precision."""
    if is_frame(given) and hasattr(given, "sparse"):  # Only pandas' sparse frames have that.
        given = _sparse_frame(given)
    if not is_sparse(given):
        return sparse.csr_matrix(dense(given))
    if given.ndim == 1:
        given = given.reshape(1, -1)
    if hasattr(given, "indptr"):
        _check_offsets(given)
    if given.format == "csr":
        if _is_one_tidy_row(given):
            return given
        # A new object on the same arrays: what the caller's remembers of its order may be stale.
        rows = sparse.csr_matrix((given.data, given.indices, given.indptr), given.shape)
        if rows.has_canonical_format and rows.data.all():
            return rows
        rows.data = _real(rows.data, np.float64)
        rows = rows.copy()
        rows.sum_duplicates()
    else:
        entries = given.tocoo()
        values = _real(entries.data, np.float64)
        rows = sparse.csr_matrix((values, (entries.row, entries.col)), entries.shape)
    rows.eliminate_zeros()
    return rows


def is_sparse(given: object) -> bool:
    return sparse.issparse(given)


def is_frame(given: object) -> bool:
    """Whether this is a DataFrame, of pandas or of any other library."""
    return hasattr(given, "columns")


def _sparse_frame(frame: Any) -> Any:
    """pandas reads the cells that it does not store as zeros, whatever they stand for."""
    fills = {dtype.fill_value for dtype in frame.dtypes}
    # A frame made from SciPy's floats fills with NaN, and there too it means no entry.
    return frame.sparse.to_coo() if all(fill == 0 or fill != fill for fill in fills) else frame


def dense(given: Any) -> Floats:
    array = given.toarray() if is_sparse(given) else np.asarray(given)
    if array.ndim != 2:
        raise ValueError(f"a matrix has 2 dimensions, and this has {array.ndim}")
    return _real(array, np.float32)


class Matrix:
    """A lorank_matrix, as `c`, with the arrays that it points to."""

    __slots__ = ("c", "columns", "offsets", "shape", "values")

    def __init__(self, given: MatrixLike) -> None:
        rows = _tidy(given)
        self.shape: tuple[int, int] = rows.shape
        self.offsets = _narrow(rows.indptr)
        self.columns = _narrow(rows.indices)
        self.values: Floats = _real(rows.data, np.float32)
        arrays = indices(self.offsets), indices(self.columns), floats(self.values)
        try:
            self.c = ffi.new("lorank_matrix*", (*self.shape, len(self.columns), *arrays))
        except OverflowError:
            raise ValueError(f"a matrix of shape {self.shape} is past the limits") from None

    def with_values(self, values: Floats) -> Sparse:
        """A new SciPy matrix with these values in this one's places, less the zeros."""
        result = sparse.csr_matrix((values, self.columns, self.offsets), self.shape, copy=True)
        result.eliminate_zeros()
        return result

    def part(self, rows: slice) -> "Matrix":
        if rows.stop - rows.start == self.shape[0]:
            return self
        offsets = self.offsets[rows.start : rows.stop + 1]
        entries = slice(offsets[0], offsets[-1])
        arrays = self.values[entries], self.columns[entries], offsets - offsets[0]
        return Matrix(sparse.csr_matrix(arrays, (len(offsets) - 1, self.shape[1])))


def interactions(given: MatrixLike) -> Matrix:
    """Users x items. A DataFrame is nearly always a list of events, whose ids are no counts."""
    if is_frame(given):
        raise TypeError(
            "a DataFrame is not a matrix of users x items: if each row is an event, pass "
            "lorank.Events(frame), and if each is a user, lorank.Events.from_grid(frame)"
        )
    return Matrix(given)


def histories(given: MatrixLike) -> Matrix:
    """As `interactions`, but a flat array, as `X[user]` is of a dense X, stands for one row."""
    if isinstance(given, np.ndarray | list):
        given = np.atleast_2d(given)
    return interactions(given)


def one_history(given: Any, user: Any) -> Matrix:
    """A user's row, from that alone or from all users' rows. The others are not read."""
    shape = np.shape(given)
    if len(shape) == 2 and shape[0] > 1 and not is_frame(given):
        (row,) = row_numbers(user, shape[0])
        given = (given.tocsr() if is_sparse(given) else given)[row : row + 1]
    return histories(given)


def to_scipy(matrix: CData, shape: tuple[int, int] | None = None) -> Sparse:
    """A copy of a lorank_matrix, cut or padded to `shape`."""
    count = matrix.entry_count
    values = copy_out(matrix.values, count, np.float32) if matrix.values else np.ones(count, "f")
    columns = copy_out(matrix.columns, count, np.int32)
    offsets = copy_out(matrix.offsets, matrix.row_count + 1, np.int32)
    rows = sparse.csr_matrix((values, columns, offsets), (matrix.row_count, matrix.column_count))
    if shape is not None:
        rows.resize(shape)  # type: ignore[arg-type, unused-ignore]  # Some stubs have no such form.
    return rows


def row_numbers(given: Any, count: int) -> Rows:
    """One row number, or any collection of them, as a flat array. Each must be below `count`."""
    rows = np.asarray(list(given) if isinstance(given, set | frozenset) else given).ravel()
    if len(rows) == 0:
        return np.empty(0, _INT32)
    if rows.dtype.kind not in "iu":
        raise TypeError(f"users and items go by row number, not {rows.dtype}; see find_user")
    for row in rows.min(), rows.max():
        if not 0 <= row < count:
            raise IndexError(f"row {row} is not among the model's {count}")
    return np.ascontiguousarray(rows, _INT32)


def batches(count: int) -> Iterator[slice]:
    """Cuts rows into runs that are short enough for Ctrl-C to be seen soon."""
    start = 0
    for budget in budgets(FIRST_BATCH):
        stop = min(start + budget, count)
        yield slice(start, stop)
        if stop == count:
            return
        start = stop
