"""Opening a saved model as the class that trained it."""

from ._abi import lib
from ._files import PathLike, map_file, read_file
from ._model import Model, decode
from ._plsa import PLSA
from ._ranker import BPR, CLiMF


def load(path: PathLike, verify: bool = True, *, mmap: bool = False) -> BPR | CLiMF | PLSA:
    """Reads a model that C, the command or Python saved, and with `verify` compares its checksum.

    With `mmap` the file is used in place, so that processes share its memory. It must then never
    be written over, as `cp` does. Replacing it, as `save` and `mv` do, is safe.
    """
    try:
        model = Model.open(map_file(path) if mmap else read_file(path), verify)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    estimator: BPR | CLiMF | PLSA
    if model.c.kind == lib.LORANK_PLSA:
        tokens = "spaces" if model.c.tokens == lib.LORANK_SPACES else "words"
        estimator = PLSA(model.rank, doc_topic_prior=model.c.document_prior, tokens=tokens)
        words = decode(model.c.stop_words).splitlines()
        if model.c.keep_english:
            estimator.stop_words = words
        else:
            estimator.more_stop_words = words or None
    elif model.c.kind == lib.LORANK_BPR:
        estimator = BPR(model.rank)
    else:
        estimator = CLiMF(model.rank, published=model.c.kind == lib.LORANK_CLIMF_PUBLISHED)
    estimator._model, estimator._sorts_items = model, model.c.kind != lib.LORANK_PLSA
    return estimator
