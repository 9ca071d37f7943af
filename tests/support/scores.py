"""Simulated responses of known merit, as reviewers label them and as judges score them."""

import numpy as np

_RNG = np.random.default_rng(0)
MERIT = _RNG.random(300)
PASSES = np.where(MERIT > 0.3, "pass", "fail").tolist()
ONE_TO_FIVE = (MERIT * 5 + 1).astype(int).tolist()
NOISY = (MERIT + _RNG.normal(0, 0.015, 300)).clip(0, 0.999)
MOSTLY_HIGH = (0.7 + 0.3 * NOISY).round(3).tolist()
HARSH = [{1: 1, 2: 1, 3: 2, 4: 3, 5: 4}[level] for level in ONE_TO_FIVE]
