"""Generated data: classic two-class problems, networks with planted groups, and label noise."""

from nearkin.datasets.labels import add_label_noise, hide_labels
from nearkin.datasets.networks import make_girvan_newman
from nearkin.datasets.shapes import make_banana, make_highleyman, make_lithuanian

__all__ = ["add_label_noise", "hide_labels", "make_banana", "make_girvan_newman", "make_highleyman", "make_lithuanian"]
