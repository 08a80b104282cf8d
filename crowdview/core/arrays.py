"""Names for the arrays that cross package borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

Boxes = Floats
"""Shape (..., 4): x, y, width, height in pixels, from the top left corner of the first pixel."""

Image = NDArray[np.uint8]
"""Shape (height, width, 3), in blue, green, red order."""


def plain(value: Any) -> Any:
    """Convert a NumPy scalar to Python's own, for JSON. Anything else is left as it is."""
    return value.item() if isinstance(value, np.generic) else value
