"""Generated data: classic two-class problems, networks with planted groups, drifting streams, and label noise."""

from nearkin.datasets.labels import add_label_noise, hide_labels
from nearkin.datasets.networks import make_girvan_newman
from nearkin.datasets.shapes import make_banana, make_highleyman, make_lithuanian
from nearkin.datasets.streams import (
    make_circles,
    make_gauss,
    make_hyperplane,
    make_mixed,
    make_rotating_gaussians,
    make_sea,
    make_sine,
)

__all__ = [
    "add_label_noise",
    "hide_labels",
    "make_banana",
    "make_circles",
    "make_gauss",
    "make_girvan_newman",
    "make_highleyman",
    "make_hyperplane",
    "make_lithuanian",
    "make_mixed",
    "make_rotating_gaussians",
    "make_sea",
    "make_sine",
]
