"""What `tactics` and `sweep` print."""

from collections.abc import Sequence
from typing import Any

from affray.console import say, table
from affray.experiments.sweep import AMOUNTS
from affray.rules.errors import AffrayError
from affray.scenarios.changes import read_values
from affray.viewer.report import nearest_in_words, number, span, title_of

_MEMBERS = 24  # whose deaths are shown
_BAR = 30


def read_fields(options: list[str]) -> dict[str, Sequence[Any]]:
    fields = {
        field.strip(): read_values(values)
        for field, _, values in (o.partition("=") for o in options)
    }
    if len(fields) < len(options) or not all(fields.values()):
        raise AffrayError("Write --vary FIELD=VALUES once for each field, as in foes.count=2..8.")
    return fields


def read_target(text: str | None, outcome: str) -> float | None:
    if text is None:
        return None
    if "%" in text and outcome.strip().lower() in AMOUNTS:
        raise AffrayError(f"--target {text}: {outcome} is not a chance. Write a plain number.")
    try:
        return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise AffrayError(f"--target {text}: write a number, such as 10% or 0.1.") from None


def _figure(measure: str, figure: Any) -> str:
    """With half its interval's width, which keeps the table narrow."""
    if figure["low"] is None:
        return number(measure, figure["mean"])
    half = number(measure, (figure["high"] - figure["low"]) / 2).strip("+%")
    return f"{number(measure, figure['mean'])} ±{half}"


def show_study(study: dict[str, Any]) -> None:
    finalists = [plan for plan in study["plans"] if plan["finalist"]]
    odds = [
        {"#": plan["rank"], "Plan": plan["name"]}
        | {
            title_of(m): _figure(m, plan["figures"][m])
            for m in ("score", "survivors", "win", "tpk", "timeout")
        }
        | {"Worst doctrine": plan["worst_doctrine"]}
        for plan in finalists
    ]
    deaths = [
        {"Chance of death": label}
        | {f"#{plan['rank']}": _figure("death", plan["deaths"][label]) for plan in finalists}
        for label in finalists[0]["deaths"]
    ]
    more = [f"The other {len(deaths) - _MEMBERS} are in --csv."] * (len(deaths) > _MEMBERS)
    mix = ", ".join(f"{name} {share:.0%}" for name, share in study["mix"].items())
    say(
        *study["verdict"],
        *("", *table(odds), "", *table(deaths[:_MEMBERS]), *more, ""),
        f"Best mix against an enemy who adapts: {mix}.",
        f"Ranked by {study['goal']}. {len(study['plans'])} plans were tried, and these played"
        f" {finalists[0]['fights']:,} fresh fights each. Seed {study['seed']}; 95% intervals.",
    )


def show_sweep(sweep: dict[str, Any]) -> None:
    outcome, means = sweep["outcome"], [point["mean"] for point in sweep["points"]]
    low, high = min(0, *means), max(0, *means)
    rows = [
        point["setting"]
        | {title_of(outcome): number(outcome, point["mean"]), "95% interval": span(outcome, point)}
        | {"Timeout": number("timeout", point["timeout"])}
        | {"": "#" * round(_BAR * (point["mean"] - low) / ((high - low) or 1))}
        for point in sweep["points"]
    ]
    title = f"{sweep['scenario']}, for {sweep['side']}: {sweep['fights']:,} fights a setting"
    say(f"{title}, seed {sweep['seed']}.", "", *table(rows), "", *nearest_in_words(sweep))
