import numpy as np
import pytest

from nearkin.datasets import make_girvan_newman


def test_the_degrees_within_and_between_groups():
    network, groups = make_girvan_newman(6, n_nodes=4000, random_state=0)
    starts, ends = network.nonzero()
    assert np.bincount(groups[starts] != groups[ends]) / 4000 == pytest.approx([10, 6], rel=0.03)
    assert (network != network.T).nnz == 0 and not network.diagonal().any() and network.max() == 1


@pytest.mark.parametrize("settings", [{"z_out": 17}, {"n_nodes": 130}, {"degree": 60}])
def test_impossible_networks_are_refused(settings):
    with pytest.raises(ValueError, match="node"):
        make_girvan_newman(**settings)
