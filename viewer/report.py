"""Studies and sweeps as self-contained pages. Every name is escaped."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from affray.viewer.replay_page import content_policy, replay_frame
from affray.viewer.scene import Replay

FORMAT = 1
_WATCHED = 8  # plans that get a replay
_COLUMNS = 16  # members; a larger party's deaths are left to the data

Figure = Mapping[str, Any]  # `mean`, `low` and `high`


def number(measure: str, value: float) -> str:
    """A measure's value as a GM would read it."""
    styles = {"score": "+z.3f", "survivors": ".2f", "rounds": ".1f"}
    return format(value, styles.get(measure, ".1%"))


def span(measure: str, figure: Figure) -> str:
    if figure["low"] is None:
        return ""
    return f"{number(measure, figure['low'])} to {number(measure, figure['high'])}"


def title_of(measure: str) -> str:
    return "Total party kill" if measure == "tpk" else measure[:1].upper() + measure[1:]


def _cell(measure: str, figure: Figure, tone: str = "", heat: float = 0) -> str:
    shade = f' class="{tone}" style="--heat:{heat:.2f}"' if tone else ""
    return (
        f"<td{shade}>{number(measure, figure['mean'])}<small>{span(measure, figure)}</small></td>"
    )


def _table(columns: Iterable[object], rows: Iterable[tuple[object, Iterable[str]]]) -> str:
    head = "".join(f'<th scope="col">{escape(str(column))}</th>' for column in columns)
    body = "".join(
        f'<tr><th scope="row">{escape(str(name))}</th>{"".join(cells)}</tr>' for name, cells in rows
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="wide">{table}</div>'


def _bars(measure: str, figures: Mapping[str, Figure], best: str | None) -> str:
    """Bars from zero, each with its interval."""
    ends = [
        f[key] for f in figures.values() for key in ("mean", "low", "high") if f[key] is not None
    ]
    low, high = min(0, *ends), max(0, *ends)

    def between(a: float, b: float) -> str:
        scale = 100 / ((high - low) or 1)
        return f'style="left:{(min(a, b) - low) * scale:.2f}%;width:{abs(b - a) * scale:.2f}%"'

    rows = []
    for name, figure in figures.items():
        bar = f'<b class="{"best" * (name == best)}" {between(0, figure["mean"])}></b>'
        whisker = (
            "" if figure["low"] is None else f"<i {between(figure['low'], figure['high'])}></i>"
        )
        value = number(measure, figure["mean"])
        rows.append(
            f'<span>{escape(name)}</span><div class="track">{bar}{whisker}</div>'
            f"<span>{value}</span>"
        )
    return f'<div class="chart">{"".join(rows)}</div>'


def _section(title: str, note: str, content: str) -> str:
    return f'<h2>{escape(title)}</h2><p class="note">{escape(note)}</p>{content}'


def _page(title: str, note: str, verdict: list[str], *sections: str) -> bytes:
    answer = "".join(f"<p>{escape(sentence)}</p>" for sentence in verdict)
    return f"""<!doctype html>
<html lang="en" data-format="{FORMAT}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{content_policy()}">
<title>{escape(title)}</title><style>{Path(__file__).with_suffix(".css").read_text()}</style></head>
<body><h1>{escape(title)}</h1><p class="note">{escape(note)}</p>
{f'<div class="verdict">{answer}</div>' if answer else ""}{"".join(sections)}</body></html>
""".encode()


def _heat(values: Iterable[float]) -> Any:
    low, *_, high = sorted([*(values := list(values)), values[0]])
    return lambda value: (value - low) / ((high - low) or 1)


def _odds(plans: list[dict[str, Any]]) -> str:
    measures = ("score", "survivors", "win", "tpk", "timeout")
    rows = [
        (
            plan["name"],
            [
                *(_cell(measure, plan["figures"][measure]) for measure in measures),
                f"<td>{escape(plan['worst_doctrine'])}</td>",
            ],
        )
        for plan in plans
    ]
    return _table(["Plan", *map(title_of, measures), "Worst doctrine"], rows)


def _replays(names: list[str], replay_of: Callable[[str], Replay]) -> str:
    """A link opens its replay over the report, with no script."""
    links = "".join(
        f'<li><a href="#replay-{rank}">{escape(name)}</a></li>'
        for rank, name in enumerate(names, 1)
    )
    players = "".join(
        f'<div class="replay" id="replay-{rank}"><p><a href="#watch">&larr; Back to the report</a>'
        f"<span>{escape(name)}</span></p>{replay_frame(replay_of(name), 'flex:1')}</div>"
        for rank, name in enumerate(names, 1)
    )
    note = "For each plan, the fight nearest the median against its worst doctrine."
    section = _section("Watch a typical fight", note, f'<ol class="plays">{links}</ol>')
    return f'<div id="watch">{section}</div>{players}'


def study_page(study: Mapping[str, Any], replay_of: Callable[[str], Replay] | None = None) -> bytes:
    """`replay_of` gives a finalist's replay, from its name."""
    finalists = [plan for plan in study["plans"] if plan["finalist"]]
    others, goal = study["plans"][len(finalists) :], study["goal"]
    members, best = list(finalists[0]["deaths"])[:_COLUMNS], finalists[0]["name"]
    heat = _heat(value for plan in finalists for value in plan["by_doctrine"].values())
    deaths = [
        (
            plan["name"],
            [_cell("death", plan["deaths"][m], "bad", plan["deaths"][m]["mean"]) for m in members],
        )
        for plan in finalists
    ]
    by_doctrine = [
        (
            plan["name"],
            [
                _cell(goal, {"mean": v, "low": None}, "good", heat(v))
                for v in plan["by_doctrine"].values()
            ],
        )
        for plan in finalists
    ]
    mix = ", ".join(f"{name} {share:.0%}" for name, share in study["mix"].items())
    charts = [
        _section(
            title_of(measure),
            "Each plan against the doctrine that does it most harm. Further right is better.",
            _bars(measure, {plan["name"]: plan["figures"][key] for plan in finalists}, best),
        )
        for measure, key in {"survivors": "survivors", goal: "goal"}.items()
    ]
    dropped = '<p class="note">These rest on the few fights that ruled them out.</p>' + _odds(
        others
    )
    return _page(
        f"{study['scenario']}: what should {study['side']} do?",
        f"{len(study['plans'])} plans tried. The finalists played {finalists[0]['fights']:,} fresh"
        f" fights each, seed {study['seed']}. Intervals are 95%.",
        study["verdict"],
        _replays([plan["name"] for plan in finalists[:_WATCHED]], replay_of) if replay_of else "",
        *charts,
        _section("The odds", "Against each plan's worst doctrine.", _odds(finalists)),
        _section(
            "Who dies", "The chance of each member's death.", _table(["Plan", *members], deaths)
        ),
        _section(
            f"{title_of(goal)} by enemy doctrine",
            f"The best mix against an enemy who adapts is {mix},"
            f" for {number(goal, study['mix_value'])}.",
            _table(["Plan", *study["doctrines"]], by_doctrine),
        ),
        f"<details><summary>The other {len(others)} plans</summary>{dropped}</details>"
        * bool(others),
    )


def setting_of(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{field} = {value}" for field, value in point["setting"].items())


def nearest_in_words(sweep: Mapping[str, Any]) -> list[str]:
    if not (point := sweep["nearest"]):
        return []
    outcome = sweep["outcome"]
    goal, found = number(outcome, sweep["target"]), number(outcome, point["mean"])
    return [f"Nearest to {goal}: {setting_of(point)}, which gives {found}."]


def sweep_page(sweep: Mapping[str, Any]) -> bytes:
    outcome, points = sweep["outcome"], sweep["points"]
    if len(sweep["fields"]) == 1:
        best = sweep["nearest"] and setting_of(sweep["nearest"])
        plot = _bars(outcome, {setting_of(point): point for point in points}, best)
    else:
        (down, rows), (across, columns) = sweep["fields"].items()
        heat, tone = _heat(point["mean"] for point in points), "bad" if outcome == "tpk" else "good"
        cells = iter(_cell(outcome, point, tone, heat(point["mean"])) for point in points)
        grid = [(f"{down} = {row}", [next(cells) for _ in columns]) for row in rows]
        plot = _table([across, *columns], grid)
    timeouts = max(point["timeout"] for point in points)
    return _page(
        f"{sweep['scenario']}: varying {' and '.join(sweep['fields'])}",
        f"{sweep['fights']:,} fights a setting, seed {sweep['seed']}. Intervals are 95%.",
        nearest_in_words(sweep),
        _section(
            f"{title_of(outcome)} for {sweep['side']}", f"Timeouts reach {timeouts:.1%}.", plot
        ),
    )
