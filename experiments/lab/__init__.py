"""A live page on which to watch fights, or play a side."""

from affray.experiments.lab.menu import Menu
from affray.experiments.lab.server import serve

__all__ = ["Menu", "serve"]
