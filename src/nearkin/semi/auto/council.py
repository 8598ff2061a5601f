"""The members' trial on held-out labels: how sharp each should be, how far to trust it, and which labels to doubt."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from nearkin.columns.intake import Contents, Intake
from nearkin.columns.targets import UNLABELLED
from nearkin.graph.terrain import Labels
from nearkin.runtime.arrays import Array
from nearkin.semi.auto.members import CREDITS, Folds, Member, class_prior, contrast, deal_folds
from nearkin.semi.auto.vantages import Survey
from nearkin.semi.noise import chance_of_label, chance_wrong, likeliest_noise
from nearkin.supervised.auto.learning import Blend, by_class, learn_blend
from nearkin.supervised.auto.trial import HeldOut
from nearkin.supervised.blend import blend_weights, error_products

_MOST_TRIED = 2000
_SHARPNESS = 2.0 ** np.arange(-2, 2.6, 0.5, dtype=np.float32)  # as multiples of the usual
_PULL = 3.0  # rows' worth, toward the members' credits
_UNUSUAL = np.log(_SHARPNESS) ** 2  # what each costs, in squared errors


class Ruling(NamedTuple):
    weights: Array  # by graph and duration
    taught_weight: float  # of the supervised blend; with the others it makes 1
    sharpness: Array  # by graph and duration: the factor for evidence of contrast 1
    exponent: float  # for the blend's probabilities
    trust: Array  # by label


class Council(NamedTuple):
    members: list[Member]
    ruling: Ruling
    taught: Blend | None


def teach(
    intake: Intake, contents: Contents, labels: Labels, random: np.random.Generator, threads: int
) -> tuple[Blend, HeldOut]:
    """The supervised blend of the labelled rows. Its classes are the labels' numbers."""
    numbers = np.full(len(contents.values), UNLABELLED, np.int32)
    numbers[labels.rows] = labels.codes
    return learn_blend(intake, contents, numbers, labels.rows, np.arange(labels.n_classes), random, threads)


def convene(survey: Survey, labels: Labels, random: np.random.Generator, threads: int) -> Council:
    """Try the labels on the survey's graphs and, for a table, on the supervised blend."""
    taught, theirs, candidates = None, None, random.permutation(len(labels.rows))
    if survey.table and labels.n_classes > 1:
        taught, held_out = teach(survey.table.intake, survey.table.contents, labels, random, threads)
        if len(held_out.rows):
            candidates = np.searchsorted(labels.rows, held_out.rows)
            theirs = np.zeros((len(labels.rows), labels.n_classes), np.float32)
            theirs[candidates] = by_class(np.tensordot(held_out.weights, held_out.members, 1), taught)
    members = [Member(graph.terrain, labels, threads) for graph in survey.graphs]
    folds = deal_folds(labels, candidates[:_MOST_TRIED], survey.n_rows)
    credits = np.array([graph.credit for graph in survey.graphs])
    return Council(members, _rule(members, credits, labels, folds, theirs), taught)


def probabilities(evidence: Array, sharpness: Array, prior: Array) -> Array:
    return softmax(evidence * sharpness.astype(np.float32)[..., None, None] + prior, axis=-1)


def sharpened(table: Array, exponent: float | Array) -> Array:
    powers = np.maximum(table, 1e-9) ** exponent
    return powers / powers.sum(axis=-1, keepdims=True)


def _errors(table: Array, codes: Array, noise: float) -> Array:
    errors = chance_of_label(table, noise, table.shape[-1])
    errors[..., np.arange(len(codes)), codes] -= 1
    return errors


def _best_sharpness(options: Array, codes: Array, noise: float) -> Array:
    """Of tables by `_SHARPNESS`, the position of the one with the least error. Few labels move it little."""
    losses = np.square(_errors(options, codes, noise)).sum(axis=(-2, -1))
    return (losses.T + _UNUSUAL).argmin(axis=-1)


def _rule(members: list[Member], credits: Array, labels: Labels, folds: Folds, taught: Array | None) -> Ruling:
    """``taught`` has, by label, the supervised blend's held-out answers."""
    count, prior, codes = len(folds.tried), class_prior(labels), labels.codes[folds.tried]
    shape, usual = (len(members), len(CREDITS)), 2 + np.log(labels.n_classes)
    credits = np.outer(credits, CREDITS).ravel()
    credits, trust = credits / credits.sum(), np.ones(len(labels.codes))
    if not count:
        return Ruling(credits.reshape(shape), 0, np.full(shape, usual), 1, trust)

    evidence = np.concatenate([member.held_out(folds) for member in members])
    evidence /= contrast(evidence)[:, None, None]
    sample = slice(None, None, 1 + evidence.size * len(_SHARPNESS) // 10_000_000)
    options = probabilities(evidence[:, sample], usual * _SHARPNESS[:, None], prior)
    own = options[..., np.arange(options.shape[2]), codes[sample]]
    noise = likeliest_noise(own, labels.n_classes, _UNUSUAL[:, None])
    sharpness = usual * _SHARPNESS[_best_sharpness(options, codes[sample], noise)]
    answers = probabilities(evidence, sharpness, prior)
    errors = _errors(answers, codes, noise)
    if taught is not None:  # it learned the noise with the labels
        theirs = taught[None, folds.tried]
        answers, errors = np.concatenate([answers, theirs]), np.concatenate([errors, _errors(theirs, codes, 0)])
        credits = np.append(credits, 3 * (count / (count + 40)) ** 2)  # from a few labels it learns little
    weights = blend_weights(error_products(errors), count, _PULL / credits)
    weights[weights < 0.02 * weights.max()] = 0
    weights /= weights.sum()
    blended = np.tensordot(weights.astype(np.float32), answers, 1)
    options = sharpened(blended[sample], _SHARPNESS[:, None, None])
    exponent = float(_SHARPNESS[_best_sharpness(options, codes[sample], noise)])
    blended = sharpened(blended, exponent)
    trusts = 1 - 0.9 * chance_wrong(blended[np.arange(count), codes], noise, labels.n_classes)
    trust[:] = trusts.mean()
    trust[folds.tried] = trusts
    by_graph = weights[: len(sharpness)].reshape(shape)
    return Ruling(by_graph, float(weights[len(sharpness) :].sum()), sharpness.reshape(shape), exponent, trust)


def graph_answers(members: list[Member], labels: Labels, ruling: Ruling) -> Array:
    """The graphs' blend for every row."""
    prior, total = class_prior(labels), np.zeros((len(members[0].terrain.nodes), labels.n_classes), np.float32)
    for member, weights, sharpness in zip(members, ruling.weights, ruling.sharpness, strict=True):
        if len(durations := np.flatnonzero(weights)):
            for duration, evidence in zip(durations, member.everywhere(ruling.trust, durations), strict=True):
                told = evidence.any(axis=1)
                table = probabilities(evidence, sharpness[duration] / contrast(evidence[told]), prior)
                # A graph that no label reaches here leaves the row to the others.
                table *= np.where(told, weights[duration], 1e-6 * weights[duration])[:, None].astype(np.float32)
                total += table[member.terrain.nodes]
    return total / np.maximum(total.sum(axis=1, keepdims=True), 1e-30)
