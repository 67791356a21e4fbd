"""Healing after the fight."""

from statistics import fmean

# The Hit Points that a day can restore, each as likely as the others.
CARE = {"home": (1,), "clinic": (1, 2, 3), "hospital": (2,)}


def days_to_recover(missing: int) -> dict[str, float]:
    """Days to full Hit Points under each kind of care. A clinic's figure is the exact mean."""
    result = {}
    for care, gains in CARE.items():
        days = [0.0]
        for short in range(1, missing + 1):
            days.append(1 + fmean(days[max(short - gain, 0)] for gain in gains))
        result[care] = days[-1]
    return result
