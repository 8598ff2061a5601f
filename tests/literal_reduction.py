"""The reduction methods step by step, on a table of distances."""

import numpy as np


def near(table, row, members, k):
    return sorted((member for member in members if member != row), key=lambda member: (table[row, member], member))[:k]


def vote(y, voters):
    labels = y[voters].tolist()
    return max(labels, key=labels.count)


def enn(table, y, k=3, members=None, every_k=False):
    members = list(range(len(y))) if members is None else members
    sizes = range(1 if every_k else k, k + 1)
    return [
        row
        for row in members
        if len(members) == 1 or all(vote(y, near(table, row, members, n)) == y[row] for n in sizes)
    ]


def repeated_enn(table, y, k=3):
    kept = list(range(len(y)))
    while (survivors := enn(table, y, k, kept)) != kept:
        kept = survivors
    return kept


def cnn(table, y):
    kept, before = np.zeros(len(y), bool), 0
    kept[np.unique(y, return_index=True)[1]] = True
    while kept.sum() > before:
        before = kept.sum()
        for row in np.flatnonzero(~kept):
            kept[row] = y[np.where(kept, table[row], np.inf).argmin()] != y[row]
    return np.flatnonzero(kept).tolist()


def fcnn(table, y, new):
    kept = []
    while new:
        kept, misled = sorted(kept + new), {}
        for row in np.setdiff1d(np.arange(len(y)), kept).tolist():
            member = kept[table[row, kept].argmin()]
            if y[member] != y[row]:
                misled.setdefault(member, []).append((table[row, member], row))
        new = [min(rows)[1] for rows in misled.values()]
    return kept


def drop3(table, y, k=3):
    kept = enn(table, y, k)
    enemies = {row: table[row, [other for other in kept if y[other] != y[row]]].min(initial=np.inf) for row in kept}
    alive, ranking = np.isin(np.arange(len(y)), kept), np.argsort(table, axis=1, kind="stable")

    def listed(row):
        return ranking[row][alive[ranking[row]] & (ranking[row] != row)][: k + 1].tolist()

    lists = list(map(listed, range(len(y))))
    for candidate in sorted(kept, key=lambda row: -enemies[row]):
        if alive.sum() <= k + 1:
            break
        associates = [row for row in range(len(y)) if candidate in lists[row]]
        right_with = sum(vote(y, lists[row][:k]) == y[row] for row in associates)
        if sum(vote(y, [n for n in lists[row] if n != candidate]) == y[row] for row in associates) >= right_with:
            alive[candidate] = False
            for row in associates:
                lists[row] = listed(row)
    return np.flatnonzero(alive).tolist()


def lvq(X, y, prototypes, labels, rate, epochs, sharpness, random):
    prototypes, order = prototypes.copy(), np.concatenate([random.permutation(len(y)) for _ in range(epochs)])
    for step, row in enumerate(order):
        pace, pulls = rate * (1 - step / len(order)), X[row] - prototypes
        squares, own = (pulls**2).sum(axis=1), labels == y[row]
        if not sharpness:
            winner = squares.argmin()
            prototypes[winner] += (1 if own[winner] else -1) * pace * pulls[winner]
            continue
        friend, enemy = np.where(own, squares, np.inf).argmin(), np.where(own, np.inf, squares).argmin()
        p, q = squares[friend], squares[enemy]
        f = 1 / (1 + np.exp(-sharpness * (p - q) / (p + q)))
        prototypes[friend] += 4 * f * (1 - f) * pace / (p + q) * q * pulls[friend]
        prototypes[enemy] -= 4 * f * (1 - f) * pace / (p + q) * p * pulls[enemy]
    return prototypes
