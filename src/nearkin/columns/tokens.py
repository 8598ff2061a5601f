"""Texts as counts of hashed tokens: words, and for short texts also their runs of three and four characters."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.columns.sources import is_gap
from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.threads import chunks

N_HASHES = 1 << 30
_SPACE, _LETTER, _DIGIT, _SIGN = range(4)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _role(letter: str) -> int:
    if letter.isspace():
        return _SPACE
    if letter.isdigit():
        return _DIGIT
    ideograph = "\u2e80" <= letter < "\ua000"  # each is a word of its own
    return _LETTER if unicodedata.category(letter)[0] in "LM" and not ideograph else _SIGN


def count_tokens(cells: Sequence[Any], spelled: bool) -> Any:
    """A sparse row of `N_HASHES` counts for each cell. Model files depend on these hashes."""
    texts = ["" if is_gap(cell) else unicodedata.normalize("NFKC", str(cell)).casefold() for cell in cells]
    step = max(1, 1_000_000 * len(texts) // (1 + sum(map(len, texts))))
    parts = [_count(texts[part], spelled) for part in chunks(len(texts), step)]
    return sparse.vstack(parts, format="csr") if parts else sparse.csr_array((0, N_HASHES))


def _count(texts: list[str], spelled: bool) -> Any:
    joined = "".join(f" {text} " for text in texts)
    letters = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32)
    roles = np.zeros(letters.max() + 1, np.uint8)
    for code in np.flatnonzero(np.bincount(letters)).tolist():
        roles[code] = _role(chr(code))
    bounds = np.append(0, np.cumsum([len(text) + 2 for text in texts]))
    hashes, starts = np.empty(3 * len(letters), np.int32), np.zeros(len(texts) + 1, np.int64)
    _hash_tokens(letters, roles, bounds, spelled, hashes, starts)
    counts = sparse.csr_array((np.ones(starts[-1], np.float32), hashes[: starts[-1]], starts), (len(texts), N_HASHES))
    counts.sum_duplicates()
    return counts


@inlined
def _mixed(state: Any, letter: int) -> Any:
    return (state ^ state >> np.uint64(29) ^ np.uint64(letter)) * _MIXER


@kernel
def _hash_tokens(letters: Array, roles: Array, bounds: Array, spelled: bool, hashes: Array, starts: Array) -> None:
    filled = 0
    for text in range(len(bounds) - 1):
        word = np.uint64(1)
        for at in range(bounds[text], bounds[text + 1] - 1):
            role, following = roles[letters[at]], roles[letters[at + 1]]
            if role != _SPACE:
                word = _mixed(word, letters[at])
                if role == _SIGN or following in (_SPACE, _SIGN):
                    hashes[filled], word = word >> np.uint64(34), np.uint64(1)
                    filled += 1
            run = np.uint64(2)
            for ahead in range(at, min(at + 4 * spelled, bounds[text + 1])):
                role = roles[letters[ahead]]
                # In runs all digits are alike, which lets telephone numbers and prices show their shape.
                run = _mixed(run, 48 if role == _DIGIT else 32 if role == _SPACE else np.int64(letters[ahead]))
                if ahead - at >= 2:
                    hashes[filled] = run >> np.uint64(34)
                    filled += 1
                if role == _SPACE and ahead > at:
                    break
        starts[text + 1] = filled
