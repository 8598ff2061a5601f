"""Slow, literal versions of the methods, and awkward data, for the tests to compare against."""

from fractions import Fraction

import numpy as np
from numpy.testing import assert_array_equal

import nearkin

ESTIMATORS = [name for name in nearkin.__all__ if name[0].isupper() and name != "NeighborIndex"]


def all_distances(X, Q, metric, categories=(), weights=None):
    """Every distance in float64, by the definition, adding the columns from left to right."""
    X, Q = np.asarray(X, np.float64), np.asarray(Q, np.float64)
    weights = np.ones(X.shape[1]) if weights is None else weights
    total, other = np.zeros((2, len(Q), len(X)))
    if metric == "mahalanobis":
        inverse = np.linalg.pinv(np.atleast_2d(np.cov(X.T)), rcond=1e-11, hermitian=True)
        differences = Q[:, None] - X
        return np.sqrt(np.maximum(np.einsum("qxi,ij,qxj->qx", differences, inverse, differences), 0))
    if metric == "pearson":
        X, Q = ((A - A.cumsum(axis=1)[:, -1:] / A.shape[1]) * (np.ptp(A, axis=1) > 0)[:, None] for A in (X, Q))
    if metric in ("cosine", "pearson"):
        for x, q in zip(X.T, Q.T, strict=True):
            total += q[:, None] * x
        lengths = np.sqrt((Q * Q).cumsum(axis=1)[:, -1:] * (X * X).cumsum(axis=1)[:, -1])
        return 1 - np.clip(np.divide(total, lengths, out=other, where=lengths > 0), -1, 1)
    for column, (x, q) in enumerate(zip(X.T, Q.T, strict=True)):
        apart, weight = np.abs(q[:, None] - x), weights[column]
        gap = np.isnan(apart)
        if metric in ("heom", "gower"):
            span = np.nan_to_num(np.fmax.reduce(x) - np.fmin.reduce(x))
            apart = (apart > 0) * 1.0 if column in categories else apart / (span or np.inf)
        if metric in ("euclidean", "heom"):
            total += weight * np.where(gap, 1, apart * apart)
        elif metric == "chebyshev":
            total = np.maximum(total, weight * apart)
        else:
            total += weight * np.where(gap, 0, apart)
            other += weight * ~gap
    if metric == "gower":
        return np.divide(total, other, out=np.ones_like(total), where=other > 0)
    return np.sqrt(total) if metric in ("euclidean", "heom") else total


def nearest(table, k, skip_self=False):
    """The first k of each row of a table of distances, in (distance, row) order."""
    order = np.argsort(table, axis=1, kind="stable")
    if skip_self:
        order = order[order != np.arange(len(table))[:, None]].reshape(len(table), -1)
    return np.take_along_axis(table, order[:, :k], axis=1), order[:, :k]


def assert_exact(index, Q, asked, own, random):
    """Compare k-nearest and radius queries, of Q and of the index's own rows, with their tables of distances."""
    for queries, table in ((Q, asked), (None, own)):
        everything = nearest(table, len(own), skip_self=queries is None)
        if k := min(int(random.choice([1, 2, 10, 25, 140, len(own)])), everything[0].shape[1]):
            assert_array_equal(index.query(queries, k), [part[:, :k] for part in everything])
        radius = np.quantile(table, random.choice([0, 0.01, 0.3]), method="lower")  # some row is exactly on it
        for distances, rows, all_near, all_rows in zip(*index.query_radius(queries, radius), *everything, strict=True):
            assert rows.tolist() == all_rows[all_near <= radius].tolist()
            assert distances.tolist() == all_near[all_near <= radius].tolist()


def edit_distance(first, second):
    costs = list(range(len(second) + 1))
    for done, letter in enumerate(first, start=1):
        above, costs = costs, [done]
        for place, other in enumerate(second):
            costs.append(min(above[place] + (letter != other), above[place + 1] + 1, costs[-1] + 1))
    return costs[-1]


SHAPES = ["gaussian", "grid", "copies", "clusters", "offset", "heavy tails", "low rank", "mixed scales", "sorted"]


def awkward_rows(shape, count, width, random):
    rows = random.normal(size=(count, width))
    match shape:
        case "grid":
            return random.integers(0, 3, (count, width)) * 1.0
        case "copies":
            return rows[random.integers(0, max(count // 7, 1), count)]
        case "clusters":
            return rows * 1e-4 + random.normal(size=(5, width))[random.integers(0, 5, count)] * 1e3
        case "offset":
            return rows + random.choice([1e4, -3e6, 1.7e9])
        case "heavy tails":
            return np.sign(rows) * np.exp(6 * random.normal(size=(count, width)))
        case "low rank":
            return random.normal(size=(count, 4)) @ random.normal(size=(4, width)) + 0.05 * rows
        case "mixed scales":
            return rows * 10.0 ** random.integers(-8, 9, width)
        case "sorted":
            return np.cumsum(np.abs(rows), axis=0).round(1)
    return rows


def vote_shares(distances, k, sample_weight=None, by_distance=False):
    """Each row's share of one vote: k places, of which rows tied at the last distance share what is left."""
    copies = np.ones(len(distances)) if sample_weight is None else sample_weight
    shares, left = np.zeros(len(distances)), k
    for distance in np.unique(distances[copies > 0]):
        tied = distances == distance
        taken = min(left, copies[tied].sum())
        shares[tied] = copies[tied] * taken / copies[tied].sum()
        left -= taken
        if left < 1e-9:
            break
    if by_distance:
        exact = (shares > 0) & (distances == 0)
        shares = shares * exact if exact.any() else shares / np.where(shares > 0, distances, 1)
    return shares / shares.sum()


def optimal_parts(table, y, k_max=30):
    """KAOG's partition, as (rows, K, purity) in the order of first rows, and the last K."""
    count = len(y)
    neighbours = nearest(table, count - 1, skip_self=True)[1]
    parts, edges_before = [], 0
    for k in range(1, min(k_max, count - 1) + 1):
        edges = [(i, int(j)) for i in range(count) for j in neighbours[i, :k] if y[i] == y[j]]
        component = {row: frozenset([row]) for row in range(count)}
        for i, j in edges:
            joined = component[i] | component[j]
            component.update(dict.fromkeys(joined, joined))
        for rows in set(component.values()):
            purity = Fraction(sum(i in rows for i, _ in edges), k * len(rows))
            inside = [part for part in parts if part[0] <= rows]
            if all(purity >= part[2] for part in inside):
                parts = [part for part in parts if part not in inside] + [(rows, k, purity)]
        if len(edges) * (k - 1) < edges_before * k:
            break
        edges_before = len(edges)
    return sorted(parts, key=lambda part: min(part[0])), k


def kaog_scores(parts, y, distances, classes):
    kept = {row: part for part in parts if part[2] > 0 for row in part[0]}
    scores = dict.fromkeys(classes, Fraction(0))
    for rank, row in enumerate(sorted(kept, key=lambda row: (distances[row], row)), start=1):
        _, k, purity = kept[row]
        scores[y[row]] += purity / k * (rank <= k)
    return np.array([float(score / sum(scores.values())) for score in scores.values()])


def messages(count, seed=0):
    """Short texts on two topics, which a word or two gives away."""
    random = np.random.default_rng(seed)
    cues = {"billing": ["refund", "invoice", "payment", "charged"], "fault": ["crash", "freeze", "screen", "error"]}
    filler = ["please", "the", "my", "today", "again", "would", "help", "thanks", "our", "why"]
    topics = random.choice(list(cues), count).tolist()
    drawn = ([*random.choice(cues[topic], 2), *random.choice(filler, 4)] for topic in topics)
    return [" ".join(random.permutation(words)) for words in drawn], topics
