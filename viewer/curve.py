"""A learning curve, as an SVG picture."""

from collections.abc import Mapping, Sequence
from html import escape

FORMAT = 1
_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 44, 560, 260
_TICKS = 4


def learning_curve(title: str, points: Sequence[Mapping[str, float]]) -> bytes:
    """Mean reward against `tactician`, by minutes of training."""
    scored = [(point["seconds"] / 60, point["reward"]) for point in points if "reward" in point]
    longest = max((minutes for minutes, _ in scored), default=1)
    largest = max([0.5, *(-(-abs(reward) // 0.5) / 2 for _, reward in scored)])

    def x(minutes: float) -> str:
        return f"{_LEFT + _WIDTH * minutes / longest:.1f}"

    def y(reward: float) -> str:
        return f"{_TOP + _HEIGHT * (1 - reward / largest) / 2:.1f}"

    parts = [f'<text x="{_LEFT}" y="24" font-weight="bold">{escape(title)}</text>']
    for tick in range(_TICKS + 1):
        minutes, reward = longest * tick / _TICKS, largest * (2 * tick / _TICKS - 1)
        shade = "#ddd" if reward else "#777"
        parts += [
            f'<path d="M{_LEFT} {y(reward)}h{_WIDTH}" stroke="{shade}"/>',
            f'<text x="{_LEFT - 8}" y="{y(reward)}" dy="4" text-anchor="end">{reward:+.2f}</text>',
            f'<text x="{x(minutes)}" y="324" text-anchor="middle">{minutes:.3g} min</text>',
        ]
    line = " ".join(f"{x(minutes)},{y(reward)}" for minutes, reward in scored)
    parts.append(f'<polyline points="{line}" fill="none" stroke="#1f6fb2" stroke-width="2"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 340" data-format="{FORMAT}"'
        ' font-family="sans-serif" font-size="13"><rect width="660" height="340" fill="#fff"/>'
        f"{''.join(parts)}</svg>\n"
    ).encode()
