"""One adapter a model. Each has `fit(data, seed)`, which gives a function from X to predictions.

A prediction is a mean (a total, given an exposure), or a probability for each class.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

Predict = Callable[[pd.DataFrame], np.ndarray]
