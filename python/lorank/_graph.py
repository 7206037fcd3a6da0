"""Item graphs and co-clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._abi import ffi
from ._calls import CData, Floats, Job, Seed, copy_out, floats, options, seed_of
from ._matrix import Matrix, MatrixLike, Sparse, dense, interactions, is_sparse, to_scipy


@dataclass(frozen=True, eq=False)
class CoClusters:
    """Overlapping clusters of both rows and columns.

    Memberships have a column for each cluster. Each row of them sums to 1, or to 0 if it was empty.
    """

    row_memberships: Floats
    column_memberships: Floats
    singular_values: Floats
    loss: float


class _DenseFeatures:
    """A lorank_matrix in the dense form that only the graph builder takes."""

    def __init__(self, given: Any) -> None:
        self._values = dense(given)
        counts = *self._values.shape, self._values.size
        self.c = ffi.new("lorank_matrix*", (*counts, ffi.NULL, ffi.NULL, floats(self._values)))


def cocluster(
    X: MatrixLike,
    n_clusters: int,
    random_state: Seed = None,
    *,
    membership_limit: int | None = None,
    smoothing: float | None = None,
    fuzzifier: float | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    num_threads: int = 0,
) -> CoClusters:
    """Spectral co-clusters.

    A row or column is in at most `membership_limit` clusters. `smoothing` is added to each degree,
    in mean degrees. `fuzzifier`, above 1, is that of c-means.
    """
    matrix = interactions(X)
    settings = options(
        "cocluster",
        cluster_count=n_clusters,
        seed=seed_of(random_state),
        membership_limit=membership_limit,
        smoothing=smoothing,
        fuzzifier=fuzzifier,
        pass_limit=max_iter,
        tolerance=tol,
    )
    job = Job("cocluster", settings, matrix.c, num_threads)
    job.finish()
    result = job.view(ffi.new("lorank_clusters*"))
    return CoClusters(
        row_memberships=to_scipy(result.rows).toarray(),
        column_memberships=to_scipy(result.columns).toarray(),
        singular_values=copy_out(result.singular_values, settings.cluster_count, np.float32),
        loss=result.loss,
    )


def item_graph(
    features: MatrixLike,
    neighbours: int | None = None,
    *,
    newcomers: "MatrixLike | None" = None,
    tf_idf: bool | None = None,
    sharp: bool | None = None,
    search_limit: int | None = None,
    num_threads: int = 0,
) -> Sparse:
    """Each item's nearest neighbours by cosine over items x features, as items x items weights.

    Sparse features are tags or counts, weighed by their rarity unless `tf_idf` is False. Dense ones
    are embeddings or topic mixtures, of either sign. With `newcomers`, the features of new items,
    the result is their neighbours among the old. A `search_limit` of 0 makes the search exact.
    `sharp` cubes each weight, so that the nearest count most.
    """
    form = _form_of(features)
    parts = {"features": form(features)}
    if newcomers is not None:
        parts["newcomers"] = form(newcomers)
    settings = options(
        "graph", neighbour_count=neighbours, tf_idf=tf_idf, sharp=sharp, search_limit=search_limit
    )
    return _build(settings, num_threads, parts)


def cocluster_graph(
    X: MatrixLike,
    clusters: CoClusters | int,
    soft: bool = True,
    *,
    features: "MatrixLike | None" = None,
    neighbours: int | None = None,
    search_limit: int | None = None,
    num_threads: int = 0,
) -> Sparse:
    """As `item_graph`, but joins only items that share a co-cluster of users x items X.

    `clusters` is what `cocluster` returned, or how many to find. Items are compared by their users
    within the cluster, or by `features`. `soft` weighs each pair by both its memberships.
    """
    if not isinstance(clusters, CoClusters):
        clusters = cocluster(X, clusters, num_threads=num_threads)
    users, items = Matrix(clusters.row_memberships), Matrix(clusters.column_memberships)
    memberships = ffi.new("lorank_clusters*", (users.c[0], items.c[0]))
    parts: dict[str, Any] = {"interactions": interactions(X)}
    if features is not None:
        parts["features"] = _form_of(features)(features)
    settings = options("graph", neighbour_count=neighbours, soft=soft, search_limit=search_limit)
    return _build(settings, num_threads, parts, memberships)


def _form_of(features: MatrixLike) -> Any:
    return Matrix if is_sparse(features) else _DenseFeatures


def _build(
    settings: CData, threads: int, matrices: dict[str, Any], clusters: CData = ffi.NULL
) -> Sparse:
    data = ffi.new("lorank_graph_input*", {name: matrix.c for name, matrix in matrices.items()})
    data.clusters = clusters
    job = Job("graph", settings, data, threads)
    job.finish()
    return to_scipy(job.view(ffi.new("lorank_matrix*")))
