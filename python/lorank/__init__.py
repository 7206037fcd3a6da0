"""Fast topic models and recommenders: PLSA, BPR and CLiMF.

A setting that is left at None takes the library's default, which may follow the data.
"""

from ._calls import Library, library
from ._evaluation import Evaluation, Metrics, evaluate, split
from ._events import Events
from ._graph import CoClusters, cocluster, cocluster_graph, item_graph
from ._information import Curve, excess_information, information_curve, mutual_information
from ._load import load
from ._plsa import PLSA
from ._profile import Profile
from ._ranker import BPR, CLiMF
from ._recommender import Recommender
from ._topics import Topic

__version__ = library().version

__all__ = [
    "BPR",
    "PLSA",
    "CLiMF",
    "CoClusters",
    "Curve",
    "Evaluation",
    "Events",
    "Library",
    "Metrics",
    "Profile",
    "Recommender",
    "Topic",
    "cocluster",
    "cocluster_graph",
    "evaluate",
    "excess_information",
    "information_curve",
    "item_graph",
    "library",
    "load",
    "mutual_information",
    "split",
]
