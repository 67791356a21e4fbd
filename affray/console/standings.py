"""What `tournament` prints."""

from collections import defaultdict

from affray.console import mean, say, table
from affray.experiments.tournament import Pairing, Standing, Standings


def _payoff(pairing: Pairing | None) -> str:
    if pairing is None:
        return "-"
    margin = f" ({pairing.interval[1] - pairing.payoff:.3f})" if pairing.interval else ""
    return f"{pairing.payoff:+z.3f}{margin}"


def _rating(standing: Standing) -> str:
    rating, margin = standing.rating, standing.rating_margin
    return mean(rating, (rating - margin, rating + margin), "+z.0f")


def show_standings(standings: Standings) -> None:
    policies = standings.policies
    ranking = [
        {
            "Rank": standing.rank,
            "Policy": name,
            "Nash average": f"{standing.nash_average:+z.3f}",
            "Nash weight": f"{standing.nash_weight:.1%}",
            "Rating": _rating(standing),
            "Mean payoff": mean(standing.payoff, standing.interval, "+z.3f"),
            "Wins": f"{standing.wins:.1%}",
            "Timeouts": f"{standing.timeouts:.1%}",
        }
        for name, standing in policies.items()
    ]
    exploited = [standing.exploitability for standing in policies.values()]
    if any(value is not None for value in exploited):
        for row, value in zip(ranking, exploited, strict=True):
            row["Exploitability"] = "-" if value is None else f"{value:z.3f}"
    matrix = [
        {"": name} | {opponent: _payoff(row.get(opponent)) for opponent in policies}
        for name, row in standings.pairings.items()
    ]
    say(
        f"{standings.scenario}: each pair played {standings.fights:,} fights from each side,"
        f" seed {standings.seed}. 95% intervals in brackets.",
        *("", *table(ranking), ""),
        "The row's payoff against the column (give or take):",
        *table(matrix),
    )
    unexploited = defaultdict(list)
    for name, standing in policies.items():
        if standing.why_no_exploitability:
            unexploited[standing.why_no_exploitability].append(name)
    for reason, names in unexploited.items():
        whose = "" if len(names) == len(policies) else f" for {', '.join(names)}"
        say("", f"No exploitability{whose}: {reason}")
