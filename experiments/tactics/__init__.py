"""Should this party stand, run or split up, and who stays behind?"""

from affray.experiments.tactics.study import Study, tactics

__all__ = ["Study", "tactics"]
