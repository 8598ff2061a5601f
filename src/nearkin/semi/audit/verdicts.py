"""From the witnesses to the chance that each label is wrong."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from nearkin.columns.bags import sketched
from nearkin.columns.intake import Contents, take_in
from nearkin.columns.targets import as_label_array, encode_few_labels
from nearkin.graph.terrain import Labels, labels_of
from nearkin.runtime.arrays import Array
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import chunks, serial_blas, thread_count
from nearkin.search.copies import copies_by_value
from nearkin.search.index import NeighborIndex
from nearkin.semi.audit.witnesses import Testimony, graph_witnesses, table_witnesses
from nearkin.semi.auto.council import teach
from nearkin.semi.auto.vantages import survey_of, survey_table
from nearkin.semi.labeler import NearestLabelled, nearest_by_hops, nearest_labelled, require_room
from nearkin.semi.noise import chance_of_label, chance_wrong
from nearkin.supervised.auto.learning import Blend

_FEWEST_LABELS = 8
_MOST_CELLS = 200_000  # labels times classes, at a time
_NOISE_BOUNDS = (0.002, 0.35)
_PULL = 3.0  # toward an equal say


@dataclass(frozen=True)
class Audit:
    """By row. An unlabelled row has a suspicion of 0, and as its suggestion, its own mark."""

    suspicion: Array  # the chance that the label is wrong
    suggested: Array  # the likeliest class, going by the other rows
    flagged: Array  # more likely wrong than right
    noise: float  # the share of wrong labels as estimated among the rows whose class is plainest
    # For each row, the k nearest labelled rows, itself included.
    nearest_labelled: Callable[[int], NearestLabelled] = field(repr=False, compare=False)

    @property
    def ranking(self) -> Array:
        """The rows, the most suspect first."""
        return np.argsort(-self.suspicion, kind="stable")


def audit_labels(
    X: Any,
    y: Any,
    *,
    network: bool = False,
    unlabeled: Any = None,
    categorical: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Audit:
    """Find the labels that are probably wrong, in a fully or partly labelled table, embeddings, texts or network.

    Each label is judged without itself and without its row's copies, which can accuse it but not vouch for it.
    A class with a single distinct row cannot be judged, and gets a suspicion of 0.5.

    None, NaN and "" mean "no label", and so does ``unlabeled``; by default -1 is a class. The other parameters are
    those of `AutoLabeler`.

    Examples
    --------
    >>> rows = [[x] for x in [*range(20), *range(100, 120)]]
    >>> audit = audit_labels(rows, ["low"] * 9 + ["high"] + ["low"] * 10 + ["high"] * 20)
    >>> audit.flagged.nonzero()[0].tolist(), str(audit.suggested[9])
    ([9], 'low')
    """
    threads, random = thread_count(n_jobs), generator(random_state)
    if network:
        survey = survey_of(X, True, None, threads)
        firsts = np.arange(survey.n_rows)
    else:
        intake, contents = take_in(X, categorical)
        values = contents.values if contents.bag is None else np.hstack([contents.values, sketched(contents.bag, 4)])
        firsts = copies_by_value(values, threads).first_of_each()
    classes, codes = encode_few_labels(y, len(firsts), unlabeled)
    require_room(len(firsts), len(classes))
    given, suspicion, suggested = labels_of(codes), np.zeros(len(firsts)), as_label_array(y, len(firsts)).copy()

    # A set of copies stands trial as one row, with its most frequent label.
    rows, sets = np.unique(firsts[given.rows], return_inverse=True)
    tallies = sparse.csr_array((np.ones(len(sets), np.int32), (sets, given.codes))).toarray()
    labels = Labels(rows, (tallies + random.random(tallies.shape, np.float32) / 2).argmax(axis=1), given.positions)
    with serial_blas:
        if network:
            testimonies, examples = [], partial(nearest_by_hops, survey.graphs[0].terrain.in_row_order(), given.rows)
        else:
            blend, held_out = teach(intake, contents, labels, random, threads)
            testimonies = table_witnesses(intake, contents, labels, blend, held_out, threads)
            examples = partial(_nearest_in_view, blend, contents, given.rows, threads)
        if len(rows) >= _FEWEST_LABELS and given.n_classes > 1 and (network or 2 * len(given.rows) <= len(codes)):
            survey = survey if network else survey_table(intake, contents, threads)
            testimonies += graph_witnesses(survey, labels, random, threads)
        chances, noise = _weighed(testimonies, labels, random)
    # Alone in its class, a row has nobody to speak for it.
    lone = ((tallies > 0).sum(axis=0)[given.codes] == 1) & (given.n_classes > 1)
    chances = _after_copies(chances[sets], tallies[sets], given.codes)
    own = np.arange(len(sets)), given.codes
    suspicion[given.rows] = np.where(lone, 0.5, chance_wrong(chances[own], noise, given.n_classes))
    chances[own] *= 1 + 1e-9
    suggested[given.rows] = classes[given.positions[chances.argmax(axis=1)]]
    return Audit(suspicion, suggested, suspicion > 0.5, noise, examples)


def _nearest_in_view(blend: Blend, contents: Contents, labelled: Array, threads: int, k: int) -> NearestLabelled:
    index = NeighborIndex.from_points(
        blend.seats[blend.plainest].view.space, list(blend.points(contents, threads))[blend.plainest], threads
    )
    return nearest_labelled(index, labelled, index.points, min(k, len(labelled)), threads)


def _weighed(testimonies: list[Testimony], labels: Labels, random: np.random.Generator) -> tuple[Array, float]:
    """The chance of each class for each label's row, and the noise."""
    count, n_classes = len(labels.rows), labels.n_classes
    chances, order = np.full((count, n_classes), 1 / n_classes), random.permutation(count)
    has_company = np.bincount(labels.codes)[labels.codes] > 1
    if not (testimonies and has_company.any()):
        return chances, 0.05 * (n_classes > 1)

    def heard() -> Iterator[tuple[Array, Array]]:
        for part in chunks(count, max(_MOST_CELLS // n_classes, 500)):
            yield order[part], np.concatenate([testimony(order[part]) for testimony in testimonies])

    says, noise = None, 0.0
    for positions, table in heard():
        if says is None:
            judged = np.flatnonzero(has_company[positions])[:10_000]
            cases = table.take(judged, axis=1), labels.codes[positions[judged]]
            says = _best_says(*cases, noise := _noise_of(*cases))
        chances[positions] = softmax(np.tensordot(says, table, 1), axis=1)
    return chances, noise


def _noise_of(table: Array, codes: Array) -> float:
    """Where the witnesses are surest, classes hardly overlap, so the labels that disagree there are the noise."""
    chances = softmax(2 * table.mean(axis=0), axis=1)
    confidence = chances.max(axis=1)
    surest = confidence >= 0.85 * np.quantile(confidence, 0.75)
    disagreeing = np.count_nonzero((chances.argmax(axis=1) != codes)[surest])
    # If classes overlap everywhere, that says too much. Heavy noise would also show in the least likely classes.
    n_others = chances.shape[1] - 1
    unlikely = chances <= np.quantile(chances, n_others / (n_others + 1) / 3)
    stray = unlikely[np.arange(len(codes)), codes].sum() / unlikely.sum() * n_others
    return float(np.clip(min((disagreeing + 0.5) / (surest.sum() + 1), max(stray, 0.1)), *_NOISE_BOUNDS))


def _best_says(table: Array, codes: Array, noise: float) -> Array:
    """The factors for the witnesses' log odds under which these labels are likeliest."""
    n_witnesses, count, n_classes = table.shape
    flat, own, usual = table.reshape(n_witnesses, -1), (np.arange(count), codes), np.full(n_witnesses, 5 / n_witnesses)

    def loss(says: Array) -> tuple[float, Array]:
        chances = softmax((says.astype(np.float32) @ flat).reshape(count, n_classes), axis=1)
        likelihoods = chance_of_label(chances[own].astype(np.float64), noise, n_classes)
        chances[own] -= 1
        chances *= (1 - noise / (n_classes - 1) / likelihoods)[:, None].astype(np.float32)
        slopes = flat @ chances.ravel() + 2 * _PULL * (says - usual)
        return -np.log(likelihoods).sum() + _PULL * np.square(says - usual).sum(), slopes

    bounds = [(0, None)] * n_witnesses
    return minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 25}).x


def _after_copies(chances: Array, tallies: Array, codes: Array) -> Array:
    """Copies with another label accuse a row, unless as many others agree with it. That is all that agreeing does."""
    own = np.arange(len(codes)), codes
    agreeing, others = tallies[own] - 1, tallies.sum(axis=1) - 1
    if (agreeing == others).all():
        return chances
    agreement = ((agreeing / np.maximum(others, 1)).sum() + 4) / (np.count_nonzero(others) + 5)
    accusers = np.clip(tallies - agreeing[:, None], 0, 3)
    accusers[own] = 0
    chances = chances * max(1, agreement * (tallies.shape[1] - 1) / (1 - agreement)) ** accusers
    return chances / chances.sum(axis=1, keepdims=True)
