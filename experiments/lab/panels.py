"""The lab's rosters, narration and chart, as markup. Every name is escaped."""

from collections import Counter
from html import escape

from affray.viewer.look import COLOURS, LISTED, STATES
from affray.viewer.scene import Member, Replay, Scene

_LINES = 200
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 420, 150, 38, 408, 12, 126


def token(member: Member, hollow: bool = False) -> str:
    return (
        f'<span class="token side{member.side}{" hollow" * hollow}">{escape(member.token)}</span>'
    )


def rosters(scene: Scene) -> str:
    parts = []
    for side, name in enumerate(scene.stage.sides):
        own = [(m, p) for m, p in zip(scene.stage.cast, scene.poses, strict=True) if m.side == side]
        counts = Counter(STATES[pose.fate] for _, pose in own)
        tally = " · ".join(f"{counts[state]} {state}" for state in ("in", "down", "out"))
        rows = [
            f'<div title="{escape(pose.notes)}">{token(member, not up)}'
            f"<span>{escape(member.name.removesuffix(f' ({name})'))}</span>"
            f"<small>{f'{pose.health}/{member.max_health}' if up else pose.fate}</small></div>"
            for member, pose in (own if len(own) <= LISTED else ())
            for up in [STATES[pose.fate] == "in"]
        ]
        heading = f'<h4 class="side{side}"><span>{escape(name)}</span><small>{tally}</small></h4>'
        parts.append(f"<section>{heading}{''.join(rows)}</section>")
    return "".join(parts)


def narration(replay: Replay) -> str:
    lines = [line.strip() for line in replay.narration()[-_LINES:] if line]
    told = [f"<p>{escape(t)}</p>" if t.endswith(".") else f"<h5>{escape(t)}</h5>" for t in lines]
    return f"<div>{''.join(told) or '<p>Nothing has happened yet.</p>'}</div>"


def health_by_round(replay: Replay) -> dict[int, tuple[int, int]]:
    """Each side's total at the start, and then by the end of each round. Nobody counts below 0."""
    cast, totals = replay.stage.cast, [0, 0]
    health, history = [0] * len(cast), {}
    for beat in replay.beats:
        for i, pose in beat.poses.items():
            totals[cast[i].side] += max(pose.health, 0) - health[i]
            health[i] = max(pose.health, 0)
        if beat.phase not in ("declared", "initiative"):
            history[beat.round - (beat.phase == "start")] = (totals[0], totals[1])
    return history


def health_chart(replay: Replay) -> str:
    history = health_by_round(replay)
    first, top = min(history), max(1, *(max(totals) for totals in history.values()))
    span = max(max(history) - first, 6)

    def at(number: int, total: float) -> tuple[float, float]:
        x = _LEFT + (_RIGHT - _LEFT) * (number - first) / span
        return round(x, 1), round(_BOTTOM - (_BOTTOM - _TOP) * total / top, 1)

    parts = []
    for total in (0, top // 2, top):
        y = at(first, total)[1]
        parts.append(f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="{COLOURS["rule"]}"/>')
        parts.append(f'<text x="{_LEFT - 9}" y="{y + 4}" text-anchor="end">{total}</text>')
    for number in range(first, first + span + 1, span // 10 + 1):
        x = at(number, 0)[0]
        parts.append(f'<text x="{x}" y="{_HEIGHT - 5}" text-anchor="middle">{number}</text>')
    markers = ("m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z")
    for side, marker in enumerate(markers):
        colour = COLOURS[f"side{side}"]
        points = ["{} {}".format(*at(number, totals[side])) for number, totals in history.items()]
        parts.append(
            f'<path d="M{"L".join(points)}" fill="none" stroke="{colour}" stroke-width="2"'
            f' stroke-dasharray="{5 * side}"/>'
            f'<path d="{"".join(f"M{point}{marker}" for point in points[-40:])}" fill="{colour}"/>'
        )
    now = zip(replay.stage.sides, history[max(history)], strict=True)
    label = escape(", ".join(f"{name} {total}" for name, total in now))
    frame = f'role="img" aria-label="Health: {label}" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    return f"<svg {frame}>{''.join(parts)}</svg>"
