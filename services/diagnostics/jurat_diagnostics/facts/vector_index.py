"""A repository's vectors in memory. An exact search of 50,000 is one matrix product of a few milliseconds."""

import threading

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from jurat_diagnostics.tables import vectors

Vectors = NDArray[np.float32]
STORED = "<f4"

_CANDIDATES = 8
_LOAD_ROWS = 4_096
_v = vectors.c


class VectorIndex:
    """Holds only committed vectors. It may still hold one that was replaced, so a hit is checked against the store."""

    def __init__(self, project: str, repo: str, model: str, dimensions: int) -> None:
        self._own = (_v.project == project, _v.repo == repo, _v.model == model)
        self._matrix: Vectors = np.empty((0, dimensions), np.float32)
        self._wording_seqs: list[int] = []
        self._newest = 0
        self._lock = threading.Lock()

    @property
    def bytes(self) -> int:
        return self._matrix.nbytes

    def catch_up(self, connection: sa.Connection) -> None:
        """Call it before the transaction writes any vector."""
        with self._lock:
            query = sa.select(_v.seq, _v.wording_seq, _v.vector).where(*self._own).order_by(_v.seq).limit(_LOAD_ROWS)
            while rows := connection.execute(query.where(_v.seq > self._newest)).all():
                start, end = len(self._wording_seqs), len(self._wording_seqs) + len(rows)
                if end > len(self._matrix):
                    grown = np.empty((end + end // 2, self._matrix.shape[1]), np.float32)
                    grown[:start] = self._matrix[:start]
                    self._matrix = grown
                self._matrix[start:end] = np.frombuffer(b"".join(row.vector for row in rows), STORED).reshape(
                    len(rows), -1
                )
                self._wording_seqs += (row.wording_seq for row in rows)
                self._newest = rows[-1].seq

    def neighbours(self, wording_seqs: list[int], batch: Vectors, threshold: float) -> list[list[int]]:
        """For each of a batch, the wordings that reach the threshold, nearest first, earlier ones of the batch too."""
        with self._lock:
            known = len(self._wording_seqs)
            scores = np.hstack([(self._matrix[:known] @ batch.T).T, np.tril(batch @ batch.T, -1)])
        found = []
        for row in scores:
            hits = np.flatnonzero(row >= threshold)
            nearest = hits[np.argsort(-row[hits], kind="stable")[:_CANDIDATES]]
            found.append([self._wording_seqs[at] if at < known else wording_seqs[at - known] for at in nearest])
        return found
