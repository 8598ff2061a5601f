"""Learn from neighbour graphs.

Names load on first use, so importing the package loads neither Numba nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nearkin.cluster.auto.estimator import AutoClusterer as AutoClusterer
    from nearkin.cluster.communities import ParticleCommunities as ParticleCommunities
    from nearkin.cluster.cop import best_partition as best_partition
    from nearkin.cluster.cop import cop_index as cop_index
    from nearkin.cluster.hierarchy import linkage as linkage
    from nearkin.cluster.sepcop import SEPCOP as SEPCOP
    from nearkin.evaluation.comparison import compare as compare
    from nearkin.evaluation.prequential import prequential as prequential
    from nearkin.files.models import load as load
    from nearkin.files.models import save as save
    from nearkin.files.tables import read_table as read_table
    from nearkin.graph.associated import k_associated_graph as k_associated_graph
    from nearkin.graph.neighbors import neighbor_graph as neighbor_graph
    from nearkin.reduction.prototypes import GLVQ as GLVQ
    from nearkin.reduction.prototypes import LVQ1 as LVQ1
    from nearkin.reduction.prototypes import KMeansPrototypes as KMeansPrototypes
    from nearkin.reduction.selectors import CNN as CNN
    from nearkin.reduction.selectors import DROP3 as DROP3
    from nearkin.reduction.selectors import ENN as ENN
    from nearkin.reduction.selectors import FCNN as FCNN
    from nearkin.reduction.selectors import Exemplars as Exemplars
    from nearkin.search.index import NeighborIndex as NeighborIndex
    from nearkin.search.transformer import NeighborsTransformer as NeighborsTransformer
    from nearkin.semi.asking import rows_to_label as rows_to_label
    from nearkin.semi.audit.verdicts import audit_labels as audit_labels
    from nearkin.semi.auto.estimator import AutoLabeler as AutoLabeler
    from nearkin.semi.competition import ParticleCompetition as ParticleCompetition
    from nearkin.semi.diffusers import HarmonicPropagation as HarmonicPropagation
    from nearkin.semi.diffusers import LabelSpreading as LabelSpreading
    from nearkin.semi.diffusers import PoissonLearning as PoissonLearning
    from nearkin.semi.duplicates import find_duplicates as find_duplicates
    from nearkin.stream.adaptive.estimator import AdaptiveKNN as AdaptiveKNN
    from nearkin.stream.ensembles import DWM as DWM
    from nearkin.stream.ensembles import SEA as SEA
    from nearkin.stream.ensembles import WCEA as WCEA
    from nearkin.stream.kaog import KAOGInc as KAOGInc
    from nearkin.stream.particles import ParticleStream as ParticleStream
    from nearkin.stream.river import as_river as as_river
    from nearkin.supervised.auto.estimators import AutoClassifier as AutoClassifier
    from nearkin.supervised.auto.estimators import AutoRegressor as AutoRegressor
    from nearkin.supervised.kaog import KAOGClassifier as KAOGClassifier
    from nearkin.supervised.knn import KNNClassifier as KNNClassifier
    from nearkin.supervised.knn import KNNRegressor as KNNRegressor

_HOMES = {
    "AdaptiveKNN": "stream.adaptive.estimator",
    "AutoClassifier": "supervised.auto.estimators",
    "AutoClusterer": "cluster.auto.estimator",
    "AutoLabeler": "semi.auto.estimator",
    "AutoRegressor": "supervised.auto.estimators",
    "CNN": "reduction.selectors",
    "DROP3": "reduction.selectors",
    "DWM": "stream.ensembles",
    "ENN": "reduction.selectors",
    "Exemplars": "reduction.selectors",
    "FCNN": "reduction.selectors",
    "GLVQ": "reduction.prototypes",
    "HarmonicPropagation": "semi.diffusers",
    "KAOGClassifier": "supervised.kaog",
    "KAOGInc": "stream.kaog",
    "KMeansPrototypes": "reduction.prototypes",
    "KNNClassifier": "supervised.knn",
    "KNNRegressor": "supervised.knn",
    "LVQ1": "reduction.prototypes",
    "LabelSpreading": "semi.diffusers",
    "NeighborIndex": "search.index",
    "NeighborsTransformer": "search.transformer",
    "ParticleCommunities": "cluster.communities",
    "ParticleCompetition": "semi.competition",
    "ParticleStream": "stream.particles",
    "PoissonLearning": "semi.diffusers",
    "SEA": "stream.ensembles",
    "SEPCOP": "cluster.sepcop",
    "WCEA": "stream.ensembles",
    "as_river": "stream.river",
    "audit_labels": "semi.audit.verdicts",
    "best_partition": "cluster.cop",
    "compare": "evaluation.comparison",
    "cop_index": "cluster.cop",
    "find_duplicates": "semi.duplicates",
    "k_associated_graph": "graph.associated",
    "linkage": "cluster.hierarchy",
    "load": "files.models",
    "neighbor_graph": "graph.neighbors",
    "prequential": "evaluation.prequential",
    "read_table": "files.tables",
    "rows_to_label": "semi.asking",
    "save": "files.models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in ("datasets", "plots", "dask"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
