"""A replay as one page that needs no other file. The script writes every name as text."""

import base64
import functools
import hashlib
import json
from html import escape
from pathlib import Path
from string import Template

from affray.viewer.look import COLOURS, LETTERED, LISTED, SHORT, STATES, STROKES
from affray.viewer.scene import Replay

FORMAT = 1


@functools.cache
def _part(name: str) -> str:
    return (Path(__file__).parent / "player" / name).read_text("utf-8")


def _script() -> str:
    return "".join(map(_part, ("board.js", "panels.js", "player.js")))


def shared_style() -> str:
    """The colours as variables, and a combatant's token."""
    colours = "".join(f"--{name}:{colour};" for name, colour in COLOURS.items())
    return f":root{{{colours}}}{_part('tokens.css')}"


def content_policy() -> str:
    """Nothing is fetched, and no script runs but the player."""
    digest = base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()
    return f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"


def replay_page(replay: Replay) -> str:
    data = {
        "stage": vars(replay.stage),
        "beats": [
            {key: value for key, value in vars(beat).items() if key != "events"}
            for beat in replay.beats
        ],
        "look": {
            "colours": COLOURS,
            "strokes": {name: line._asdict() for name, line in STROKES.items()},
            "states": STATES,
            "short": SHORT,
            "listed": LISTED,
            "lettered": LETTERED,
        },
    }
    return Template(_part("player.html")).substitute(
        format=FORMAT,
        policy=content_policy(),
        title=escape(replay.stage.title),
        subtitle=escape(replay.stage.subtitle),
        style=shared_style() + _part("player.css"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=_script(),
    )


def replay_frame(replay: Replay, style: str) -> str:
    """The page inside another. Its sandbox keeps it from reaching the outer one."""
    return (
        f'<iframe title="Replay" sandbox="allow-scripts" style="border:0;{style}"'
        f' srcdoc="{escape(replay_page(replay))}"></iframe>'
    )
