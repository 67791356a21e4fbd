"""The command line. It parses, calls and prints; heavy modules load only when a command runs."""

import sys

from affray.cli import fights, questions, research, scenarios  # noqa: F401  (they add the commands)
from affray.cli.options import app
from affray.rules.errors import AffrayError


def main() -> None:
    try:
        app(prog_name="affray")
    except AffrayError as error:
        print(f"affray: {error}", file=sys.stderr)
        sys.exit(2)
