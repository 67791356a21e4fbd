"""PettingZoo and Gymnasium interfaces. Importing this registers them with both."""

from affray.envs import percentile_v0, raw_v0

__all__ = ["percentile_v0", "raw_v0"]
