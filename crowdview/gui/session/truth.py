"""The only way by which truth reaches the canvas and the score."""

from typing import Protocol

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.core.arrays import Flags, Ints
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.pipeline.lookup import covers


class TruthSource(Protocol):
    """The truth at one moment. It never changes, so a task may read it."""

    def labels(self, frames: Ints | None = None) -> Labels:
        """All of it, or just the boxes on these sorted frames."""


class Truth(QObject):
    replaced = Signal()
    edited = Signal(object)
    """The sorted frames that changed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.source: TruthSource | None = None
        self.name = ""

    def replace(self, source: TruthSource | None, name: str) -> None:
        self.source, self.name = source, name
        self.replaced.emit()

    def edit(self, source: TruthSource, frames: Ints) -> None:
        """Move on to a truth that differs from the present one only on these sorted frames."""
        self.source = source
        self.edited.emit(frames)


def people_on(source: TruthSource | None, frames: Ints) -> tuple[BoxTable, Flags]:
    """The people and ignored boxes there, and which of the frames are labelled."""
    if source is None:
        return BoxTable.build(), np.zeros(len(frames), bool)
    labels = source.labels(frames)
    return labels.people(), covers(labels, frames)
