"""Texts, categories with many values, and sparse matrices, as sparse rows of unit length."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.columns.matrices import row_sums, used_columns, within_columns
from nearkin.runtime.arrays import Array, is_array


@dataclass(frozen=True)
class Vocabulary:
    """The columns of a sparse block that are worth keeping, and their weights."""

    column: int  # of the table; -1 for a sparse matrix
    tokens: Array
    weights: Array
    counted: bool  # the entries are counts: damp them, and weigh them by rarity (TF-IDF)
    spelled: bool  # for a text, whether its tokens include runs of characters

    def is_sound(self) -> bool:
        return is_array(self.tokens, "i8", None) and is_array(self.weights, "f8", len(self.tokens))

    def apply(self, block: Any) -> Any:
        rows = within_columns(block, block.data.astype(np.float64), self.tokens)
        if self.counted:
            rows.data = np.sign(rows.data) * np.log1p(np.abs(rows.data))
        rows.data *= self.weights[rows.indices]
        for power in (1, 2):  # first by the sum of sizes, so that no square leaves the range
            sizes = row_sums(rows, np.abs(rows.data) ** power) ** (1 / power)
            rows.data /= np.repeat(np.maximum(sizes, 1e-300), np.diff(rows.indptr))
        return rows


def fit_vocabulary(column: int, block: Any, spelled: bool = False) -> Vocabulary:
    tokens, frequencies = used_columns(block)
    if block.shape[0] >= 1000:  # among this many rows, a token seen once is hardly ever seen again
        tokens, frequencies = tokens[frequencies > 1], frequencies[frequencies > 1]
    counted = bool(((block.data >= 0) & (block.data == np.round(block.data))).all())
    weights = 1 + np.log((1 + block.shape[0]) / (1 + frequencies)) if counted else np.ones(len(tokens))
    return Vocabulary(column, tokens.astype(np.int64), weights, counted, spelled)


def sketched(rows: Any, width: int) -> Array:
    """Dense rows that keep the distances of sparse ones roughly, and are equal only if those are, barring chance."""
    table = np.zeros((rows.shape[0], width))
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93):
        mixed = (rows.indices.astype(np.uint64) + np.uint64(1)) * np.uint64(factor)
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(factor)
        shares = mixed.view(np.int64) * 2.0**-66
        entries = rows.data * (shares + np.copysign(0.4375, shares))
        buckets = (mixed >> np.uint64(20)).astype(np.uint32) % np.uint32(width)
        table += sparse.csr_array((entries, buckets.astype(rows.indptr.dtype), rows.indptr), table.shape).toarray()
    return table


def one_hot(codes: Array, n_codes: int) -> Any:
    known = codes >= 0  # neither a gap nor unseen
    starts = np.append(0, np.cumsum(known))
    return sparse.csr_array((np.ones(starts[-1]), codes[known].astype(np.int64), starts), (len(codes), n_codes))
