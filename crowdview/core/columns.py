"""Tables kept as one array per column."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Flags, Ints


@dataclass(frozen=True, eq=False)
class Columns:
    """Base of dataclasses whose fields are all arrays with one entry per row."""

    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in _names(type(self))}

    def __len__(self) -> int:
        return len(getattr(self, _names(type(self))[0]))

    def take(self, rows: Ints | Flags | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        """The rows of one or more tables, in the order given."""
        names = _names(cls)
        return cls(**{name: np.concatenate([getattr(t, name) for t in tables]) for name in names})


@cache
def _names(table: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(table))
