"""The parts of a model that are stored as plain arrays."""

from dataclasses import dataclass, fields

import numpy as np

LARGEST_NUMBER = 1e100  # in a file, so that no sum or square of its numbers overflows


@dataclass(frozen=True, eq=False)
class PlainArrays:
    """Every field is a numeric array. `__post_init__` raises ValueError where they do not fit together."""

    def arrays(self) -> dict[str, np.ndarray]:
        """The keyword arguments that build this object again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _store(self, dtype: type, *names: str, **dimensions: int) -> None:
        """Keep these fields as contiguous, finite arrays of `dtype`. Those given by keyword have so many axes.

        Kernels do not check bounds or types, and the arrays may come from a file.
        """
        for name in (*names, *dimensions):
            array = np.asarray(getattr(self, name))
            if array.dtype.kind != np.dtype(dtype).kind or array.ndim != dimensions.get(name, array.ndim or 1):
                raise ValueError(f"{name} has the wrong shape or type")
            with np.errstate(over="ignore"):
                array = np.ascontiguousarray(array, dtype)
            if not np.isfinite(array).all():
                raise ValueError(f"{name} is not finite")
            object.__setattr__(self, name, array)
