"""What `evaluate` finds, as data and as a table for a paper."""

import os
import re
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from affray.engine.output_kinds import LATEX, LATEX_OPENING
from affray.engine.outputs import write_csv, write_file
from affray.experiments.common.intervals import Interval

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True)
class Row:
    """Rewards are the policy's, over both sides. `method` is exact, scripts or trained."""

    scenario: str
    ruleset: str
    group: str
    skipped: str | None = None
    reward: float | None = None
    interval: Interval | None = None
    reward_by_run: list[float] = field(default_factory=list)
    against: dict[str, float] = field(default_factory=dict)
    wins: float | None = None
    timeouts: float | None = None
    exploitability: float | None = None
    exploitability_interval: Interval | None = None
    exploitability_by_policy: list[float] = field(default_factory=list)
    lower_bound: bool | None = None
    method: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Aggregate:
    ruleset: str
    group: str
    measure: str
    scenarios: int
    iqm: float
    interval: Interval | None


def _estimate(value: float | None, interval: Interval | None, style: str) -> str:
    span = f" [{interval[0]:{style}}, {interval[1]:{style}}]" if interval else ""
    return f"{value:{style}}{span}"


def _as_text(text: str) -> str:
    """For LaTeX, in which a policy's name could otherwise be a command."""
    words = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater"}
    return re.sub(
        r"[\\~^<>#$%&_{}]",
        lambda found: rf"\text{words[found[0]]}{{}}" if found[0] in words else rf"\{found[0]}",
        " ".join(text.split()),
    )


@dataclass(frozen=True)
class Evaluation:
    """`runs` says what the runs of an aggregate are: the policies, or one policy's seeds."""

    policies: list[dict[str, str | None]]
    versions: dict[str, Any]
    opponents: list[str]
    seeds: list[int]
    fights: int
    train: int | None
    runs: str
    scenarios: list[Row]
    aggregates: list[Aggregate]

    def as_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    @property
    def name(self) -> str:
        return ", ".join(str(policy["name"]) for policy in self.policies)

    def rows(self) -> list[dict[str, Any]]:
        """One for each scenario, with no lists in it."""

        def flat(row: Row) -> dict[str, Any]:
            low, high = row.interval or (None, None)
            least, most = row.exploitability_interval or (None, None)
            return (
                {"scenario": row.scenario, "ruleset": row.ruleset, "group": row.group}
                | {"policy": self.name, "reward": row.reward, "low": low, "high": high}
                | {f"against {name}": row.against.get(name) for name in self.opponents}
                | {"wins": row.wins, "timeouts": row.timeouts, "method": row.method}
                | {"exploitability": row.exploitability}
                | {"exploitability_low": least, "exploitability_high": most}
                | {key: self.versions[key] for key in ("affray", "code", "suite", "protocol")}
                | {"skipped": row.skipped}
            )

        return [flat(row) for row in self.scenarios]

    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows()).set_index("scenario")

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        write_csv(path, [{"format": FORMAT, **row} for row in self.rows()])

    def printed_rows(self) -> list[dict[str, str]]:
        """The scenarios that were played, and then the aggregates, rounded for people."""
        lines = [
            {
                "Scenario": row.scenario,
                "Group": row.group,
                "Reward": _estimate(row.reward, row.interval, "+z.3f"),
                "Timeouts": f"{row.timeouts:.1%}",
                "Exploitability": ">= " * bool(row.lower_bound)
                + _estimate(row.exploitability, row.exploitability_interval, "z.3f"),
            }
            for row in self.scenarios
            if not row.skipped
        ]
        means: dict[tuple[str, str], dict[str, str]] = {}
        for mean in self.aggregates:
            labels = {"Scenario": f"IQM, {mean.ruleset}", "Group": mean.group}
            line = means.setdefault(
                (mean.ruleset, mean.group), dict.fromkeys(lines[0], "") | labels
            )
            style = "+z.3f" if mean.measure == "reward" else "z.3f"
            line[mean.measure.title()] = _estimate(mean.iqm, mean.interval, style)
        return [*lines, *means.values()]

    def caption(self) -> str:
        versions, opponents = self.versions, ", ".join(self.opponents)
        runs = self.policies if self.runs == "policies" else self.seeds
        response = "the strongest of those opponents"
        if self.train:
            response += f" or, if it earns more, a response trained on {self.train:,} decisions"
        return (
            f"{self.name} on Affray {versions['affray']} (code {versions['code'][:8]}, suite"
            f" {versions['suite']}, protocol {versions['protocol']}). Mean reward against"
            f" {opponents}, over {self.fights * len(self.seeds):,} fights from each side against"
            f" each. Exploitability is exact, or else a lower bound from {response}. IQM is the"
            f" interquartile mean over scenarios and {len(runs)} {self.runs}. Intervals are 95%."
        )

    def write_latex(self, path: str | os.PathLike[str]) -> None:
        """A `table` that needs only the booktabs package."""

        def line(cells: list[str]) -> str:
            figures = [
                "$" + cell.replace(">= ", r"\geq ").replace("%", r"\%").replace(" [", r"\;[") + "$"
                if cell
                else ""
                for cell in cells[1:]
            ]
            return " & ".join([cells[0], *figures]) + r" \\"

        # Groups are headings, because with a column for them it would be wider than a page.
        rows, groups = self.printed_rows(), dict[str, list[str]]()
        for row in rows:
            group = row.pop("Group")
            heading = [
                r"\midrule",
                rf"\multicolumn{{4}}{{@{{}}l}}{{\emph{{{group.capitalize()}}}}} \\",
            ]
            groups.setdefault(group, heading).append(line([*row.values()]))
        lines = [
            f"{LATEX_OPENING}{FORMAT}. It needs \\usepackage{{booktabs}}.",
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{_as_text(self.caption())}}}",
            r"\smallskip",
            r"\begin{tabular}{@{}lrrr@{}}",
            r"\toprule",
            " & ".join(rows[0]) + r" \\",
            *(text for group in groups.values() for text in group),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        write_file(path, LATEX, "".join(f"{text}\n" for text in lines).encode())
