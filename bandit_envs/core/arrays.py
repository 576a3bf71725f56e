"""The array types. Inside the package, an array's last axis runs over the episodes of a batch."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Observations = NDArray[np.float32]
