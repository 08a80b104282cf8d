"""The choices that training makes. The defaults made the bundled model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    cell: int = 6
    root_rows: int = 14
    root_columns: int = 6
    person_rows: int = 12
    """The rest of the window is background, which outlines the person."""
    person_aspect: float = 0.35
    part_size: int = 5
    root_rounds: int = 3
    part_rounds: int = 4
    """In each round the positives are placed again, negatives are mined and the SVM is solved."""
    copies: int = 3
    """How many differently degraded copies of each person a round sees."""
    crowds: int = 700
    """How many crowds a round pastes together from masked people."""
    loss_weight: float = 0.003
    """The SVM's C."""
    partial_weight: float = 0.3
    """The loss of each other part type, against the full body's."""
    most_negatives: int = 130_000
