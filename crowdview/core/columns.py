"""Tables kept as one array per column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Flags, Ints


@dataclass(frozen=True, eq=False)
class Columns:
    """Base of dataclasses whose fields are all arrays with one entry per row."""

    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def take(self, rows: Ints | Flags | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        """The rows of one or more tables, in the order given."""
        names = cls.__dataclass_fields__
        return cls(**{name: np.concatenate([getattr(t, name) for t in tables]) for name in names})
