import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from nearkin import neighbor_graph
from nearkin.graph.networks import edges_of
from nearkin.particles.competition import line_up
from nearkin.particles.walk import _move, rules_for, walk
from nearkin.runtime.kernels import kernel

STAR = edges_of(sparse.csr_array(np.array([[0, 1, 1, 1], [1, 0, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0]], float)))


@kernel
def move(edges, territory, particles, rules, greedy, share, sums):
    _move(edges, territory, particles, rules, 0, greedy, share, sums)


def moved(prepare, greedy, share):
    territory, particles = line_up(4, np.array([0]), np.array([0]), 3, True, "particle")
    prepare(territory, particles)
    move(STAR, territory, particles, rules_for(STAR, 0.5, 0.1, 2), greedy, share, np.empty(3, np.float32))
    return territory, particles


def test_a_move_worked_by_hand_ends_in_a_shock():
    def prepare(territory, particles):
        territory.domination[1], particles.strengths[0] = (0.2, 0.79, 0.01), 0.6

    territory, particles = moved(prepare, False, 0.1)
    assert_allclose(territory.domination[1], (0.24, 0.76, 0), atol=1e-6)
    assert_allclose(territory.accumulated[1], (0.6, 0, 0))
    assert particles.strengths[0] == pytest.approx(0.24)
    assert (particles.places[0], particles.distances[0, 1]) == (0, 1)


@pytest.mark.parametrize(("share", "target"), [(0, 1), (0.6135, 1), (0.6137, 2), (0.7954, 2), (0.7956, 3), (0.9999, 3)])
def test_greedy_moves_have_the_chances_worked_by_hand(share, target):
    def prepare(territory, particles):
        territory.domination[1:] = [(0.6, 0.2, 0.2), (0.4, 0.3, 0.3), (0.8, 0.1, 0.1)]
        particles.distances[0, 1:] = 1, 2, 3

    territory, particles = moved(prepare, True, share)
    assert particles.places[0] == target
    assert not territory.accumulated.any()


def test_a_greedy_move_without_any_pull_is_a_random_one_and_distances_do_not_wrap():
    def prepare(territory, particles):
        territory.domination[1:], particles.distances[:] = (0, 0.5, 0.5), 255

    territory, particles = moved(prepare, True, 0.5)
    assert territory.accumulated[2, 0] == 1
    assert (particles.distances == 255).all()


@pytest.mark.parametrize("tables", ["particle", "team"])
def test_the_invariants_hold_after_every_sweep(tables):
    random = np.random.default_rng(0)
    graph, homes, teams = neighbor_graph(random.normal(size=(90, 2)), 3), np.arange(9), np.arange(9) % 3
    edges, (territory, particles) = edges_of(graph), line_up(90, homes, teams, 3, True, tables)
    hops = shortest_path(graph, unweighted=True, indices=homes)
    hops = np.minimum(hops if tables == "particle" else hops.reshape(3, 3, 90).min(axis=0), 89)
    for _ in range(400):
        accumulated, distances = territory.accumulated.copy(), particles.distances.copy()
        walk(edges, territory, particles, rules_for(edges, 0.5, 0.35, 2), 1, random)
        assert territory.domination.min() >= 0
        assert_allclose(territory.domination.sum(axis=1), 1, atol=1e-6)
        assert_array_equal(territory.domination[homes], np.eye(3)[teams])
        assert (territory.accumulated >= accumulated).all()
        assert ((hops <= particles.distances) & (particles.distances <= distances)).all()
        at_a_home = particles.places < 9
        assert_array_equal(teams[particles.places[at_a_home]], teams[at_a_home])
    assert territory.domination.max(axis=1).mean() > 0.8


def test_tables_go_by_team_once_those_by_particle_would_be_large():
    for count, rows in ((100, 100), (1000, 2)):
        assert len(line_up(50_000, np.arange(count), np.arange(count) % 2, 2, True, "auto")[1].distances) == rows
