"""Vectors in one array, searched by comparing the query with each."""

import numpy as np

from oldhand.store.index.embeddings import Vector

_FIRST_ROWS = 64


class Matrix:
    def __init__(self) -> None:
        self._documents: list[int] = []
        self._row_of: dict[int, int] = {}
        self._rows: Vector = np.empty((0, 0), np.float32)

    def add(self, document: int, vector: Vector) -> None:
        count = len(self._documents)
        if count == len(self._rows):
            full, self._rows = self._rows, np.empty((2 * count or _FIRST_ROWS, len(vector)), "f4")
            self._rows[:count] = full.reshape(count, len(vector))
        if document not in self._row_of:
            self._row_of[document] = count
            self._documents.append(document)
        self._rows[self._row_of[document]] = vector

    def discard(self, document: int) -> None:
        """The last row fills the gap."""
        if (row := self._row_of.pop(document, None)) is None:
            return
        last = self._documents.pop()
        if last != document:
            self._documents[row], self._row_of[last] = last, row
            self._rows[row] = self._rows[len(self._documents)]

    def take(self, count: int) -> dict[int, Vector]:
        """Remove up to so many, and return them."""
        taken = {d: self._rows[self._row_of[d]].copy() for d in self._documents[-count:]}
        for document in taken:
            self.discard(document)
        if not self._documents:
            self._rows = np.empty((0, 0), np.float32)
        return taken

    def nearest(self, query: Vector, limit: int) -> list[int]:
        """In no order."""
        if len(self._documents) <= limit:
            return list(self._documents)
        # Not `@`, whose library starts a thread on every core and leaves them spinning.
        cosines = np.einsum("ij,j->i", self._rows[: len(self._documents)], query)
        return [self._documents[row] for row in np.argpartition(-cosines, limit)[:limit]]
