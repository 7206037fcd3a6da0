"""Every way of writing a matrix gives the same result, and the caller's arrays never change."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lorank

CLEAN = np.array([[1, 0, 2, 0], [0, 3, 1, 0], [0, 0, 0, 4]])
FORMATS = ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"]
JOBS = {
    "plsa": lambda X: lorank.PLSA(2).fit(X).components_,
    "bpr": lambda X: lorank.BPR(4).fit(X).item_factors,
    "climf": lambda X: lorank.CLiMF(4).fit(X).item_factors,
    "cocluster": lambda X: lorank.cocluster(X, 2).row_memberships,
    "information": lorank.mutual_information,
    "split": lambda X: lorank.split(X, 0.5)[0].toarray(),
}


def untidy():
    """CLEAN with a row out of order, a repeat and a stored zero."""
    return sparse.csr_matrix(([2.0, 1, 1, 2, 1, 0, 4], [2, 0, 1, 1, 2, 0, 3], [0, 2, 5, 7]), (3, 4))


def with_wide_indices():
    matrix = sparse.csr_array(CLEAN)
    matrix.indices, matrix.indptr = matrix.indices.astype("i8"), matrix.indptr.astype("i8")
    return matrix


def forms():
    for name in FORMATS:
        yield sparse.csr_matrix(CLEAN).asformat(name)
        yield sparse.csr_array(CLEAN, dtype="f").asformat(name)
    for dtype in "u1", "i8", "f2", "f4", "f8":
        yield CLEAN.astype(dtype)
    yield from (CLEAN.tolist(), np.asfortranarray(CLEAN), with_wide_indices())
    yield from (untidy(), untidy().tocoo(), untidy().tocsc())


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_every_form_gives_the_same_result_and_is_left_alone(job):
    expected = job(sparse.csr_matrix(CLEAN))
    for form in forms():
        before = pickle.dumps(form)
        assert_array_equal(job(form), expected, err_msg=repr(form))
        assert pickle.dumps(form) == before


def test_read_only_arrays_and_a_stale_order_flag():
    matrix = untidy()
    matrix.has_canonical_format = True
    for array in matrix.data, matrix.indices, matrix.indptr:
        array.flags.writeable = False
    assert lorank.mutual_information(matrix) == lorank.mutual_information(CLEAN)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
@pytest.mark.parametrize(
    ("part", "place", "value", "message"),
    [
        ("data", 2, np.nan, "row 1.*NaN"),
        ("data", 2, np.inf, "row 1.*infinite"),
        ("data", 2, 1e300, "row 1.*infinite"),
        ("data", 4, -1, "row 2.*negative"),
        ("indices", 3, 4, "row 1.*out of range"),
        ("indices", 2, -1, "row 1.*out of range"),
        ("indices", 3, 2**32 + 2, "row 1.*out of range"),
        ("indptr", 2, 1, "row 1.*offsets fall"),
        ("indptr", 2, 10**9, "row 1.*offsets"),
    ],
)
def test_a_fault_is_named_with_its_row(job, part, place, value, message):
    matrix = with_wide_indices()
    matrix.data = matrix.data.astype("f8")
    getattr(matrix, part)[place] = value
    with np.errstate(over="ignore"), pytest.raises(ValueError, match=message):
        job(matrix)


@pytest.mark.parametrize(
    ("given", "message"),
    [(np.ones(3), "2 dimensions"), (np.ones((2, 2), complex), "real"), ([["1", "2"]], "real")],
)
def test_what_is_not_a_matrix_of_numbers_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        lorank.PLSA(1).fit(given)


def test_repeats_are_not_added_in_the_callers_narrow_type():
    repeats = sparse.coo_matrix((np.uint8([200, 100, 100]), ([0, 0, 0], [0, 0, 1])))
    plsa = lorank.PLSA(1, topic_word_prior=0).fit(repeats)
    assert_allclose(plsa.components_, [[0.75, 0.25]], rtol=1e-6)


def test_every_form_of_one_history(bpr, likes):
    expected = bpr.recommend(5, likes[5])
    row = likes[5]
    columns = np.r_[row.indices[::-1], row.indices[0]]
    shuffled = sparse.csr_matrix((np.ones(len(columns)), columns, [0, len(columns)]), row.shape)
    for form in shuffled, sparse.csr_array(likes)[5], likes.toarray()[5], row.tolil(), row > 0:
        assert_array_equal(bpr.recommend(5, form), expected)
    assert_array_equal(shuffled.indices, columns)
