"""Counting the n-grams of a vocabulary in rows of tokens."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore_numpy.kit import Array
from opcore_onnx._common import kernel
from opcore_onnx._lookup import Lookup, one_of


class _Grams:
    """The n-grams of one length, as rows of token numbers, from position `first` of the pool."""

    def __init__(self, rows: Array, tokens: int, first: int) -> None:
        self.length, self._base, self._first = rows.shape[1], tokens + 1, first
        # Each step finds a row that begins with the tokens so far, or -1, which finds no other.
        self._steps: list[Lookup] = []
        found = np.zeros(len(rows), np.int64)
        for column in rows.T:
            keys = found * self._base + column
            self._steps.append(Lookup(keys))
            found = self._steps[-1](keys)

    def find(self, tokens: Array, stride: int) -> tuple[Array, Array]:
        """The row and the position in the pool of each occurrence. An unknown token is -1."""
        windows = tokens.shape[1] - (self.length - 1) * stride
        found = np.zeros((len(tokens), windows), np.int64)
        for position, step in enumerate(self._steps):
            found = step(found * self._base + tokens[:, position * stride :][:, :windows])
        rows, columns = np.nonzero(found >= 0)
        return rows, found[rows, columns] + self._first


@kernel("TfIdfVectorizer", 9, thread_safe=True)
class TfIdfVectorizer:
    """How often each n-gram of a pool occurs in each row of tokens, perhaps capped and weighted."""

    def __init__(
        self,
        *,
        mode: Literal["TF", "IDF", "TFIDF"],
        min_gram_length: int,
        max_gram_length: int,
        max_skip_count: int,
        ngram_counts: Sequence[int],
        ngram_indexes: NDArray[np.int64],
        pool_int64s: NDArray[np.int64] | None = None,
        pool_strings: NDArray[Any] | None = None,
        weights: NDArray[np.float32] | None = None,
    ) -> None:
        if not 1 <= min_gram_length <= max_gram_length or max_skip_count < 0:
            raise opcore.NetError(
                "it needs 1 <= min_gram_length <= max_gram_length, and skips >= 0"
            )
        pool = one_of(pool_int64s=pool_int64s, pool_strings=pool_strings)
        self._tokens = Lookup(pool)
        numbers, count = self._tokens(pool), 0
        self._grams = []
        for length, (start, end) in enumerate(pairwise([*ngram_counts, len(pool)]), 1):
            if not 0 <= start <= end <= len(pool) or (end - start) % length:
                raise opcore.NetError("ngram_counts does not divide the pool into whole n-grams")
            if start < end and min_gram_length <= length <= max_gram_length:
                self._grams.append(_Grams(numbers[start:end].reshape(-1, length), len(pool), count))
            count += (end - start) // length
        if weights is None or not len(weights) or mode == "TF":
            weights = np.ones(len(ngram_indexes), np.float32)
        if not 0 < count <= len(ngram_indexes) == len(weights) or ngram_indexes.min() < 0:
            raise opcore.NetError(
                f"each of its {count} n-grams needs an index from 0, and a weight"
            )
        self._columns, self._weights, self._width = ngram_indexes, weights, ngram_indexes.max() + 1
        self._is_capped, self._skips = mode == "IDF", max_skip_count

    def __call__(self, x: Array) -> Array:
        if x.ndim > 2 or x.dtype.kind not in "iO":
            raise opcore.OperatorError("the input must be a vector or matrix of integers or text")
        tokens, size = self._tokens(np.atleast_2d(x)), len(self._columns)
        found = [np.empty(0, np.int64)]
        for grams in self._grams:
            widest = (tokens.shape[1] - 1) // (grams.length - 1) if grams.length > 1 else 1
            for stride in range(1, min(self._skips + 1, widest) + 1):
                rows, positions = grams.find(tokens, stride)
                found.append(rows * size + positions)
        occurring, counts = np.unique(np.concatenate(found), return_counts=True)
        rows, positions = np.divmod(occurring, size)
        y = np.zeros((len(tokens), self._width), np.float32)
        values = self._weights[positions] * (1 if self._is_capped else counts)
        np.add.at(y, (rows, self._columns[positions]), values)
        return y if x.ndim == 2 else y[0]
