"""Flags on a sample's repeated DLS records: one that stands apart, or a trend through them."""

import math
from collections.abc import Sequence
from statistics import correlation, fmean, linear_regression, median

# Each test needs both statistical and practical size, so that steady records raise no flag.
_OUTLIER_SDS = 4.5
_OUTLIER_SHARE = 0.2
_DRIFT_T = 4.0
_DRIFT_SHARE = 0.1
_SD_PER_MAD = 1.4826


def outliers(values: Sequence[float]) -> list[int]:
    if len(values) < 3:
        return []
    centre = median(values)
    spread = _SD_PER_MAD * median(abs(value - centre) for value in values)
    # The spread of three or four values is too uncertain to lean on alone.
    share = _OUTLIER_SHARE if len(values) > 4 else 2 * _OUTLIER_SHARE
    limit = max(_OUTLIER_SDS * spread, share * abs(centre))
    return [index for index, value in enumerate(values) if abs(value - centre) > limit]


def drift(values: Sequence[float]) -> float | None:
    """The change from first to last as a share of the mean, if it is a clear trend."""
    if len(values) < 5 or min(values) == max(values) or not fmean(values):
        return None
    order = range(len(values))
    change = linear_regression(order, values).slope * (len(values) - 1) / abs(fmean(values))
    fit = correlation(order, values)
    t = abs(fit) * math.sqrt((len(values) - 2) / max(1 - fit**2, 1e-12))
    return change if t > _DRIFT_T and abs(change) > _DRIFT_SHARE else None
