"""The tactician's choice of a cell, against appraising each one in turn."""

import pytest

from affray.policies.players import new_match
from affray.policies.scripted.choosing import NOTHING
from affray.policies.scripted.morale import might_ratio
from affray.policies.scripted.prospects import appraise, reposition
from affray.rules.fight import fills_cell
from affray.scenarios import Arena, load


def best_moves(match, i, attacking):
    fight, best = match.fight, {}
    start, taken = fight.units[i]["cell"], {u["cell"] for u in fight.units if fills_cell(u)}
    for name in (name for name in match.legal(i) if name.startswith("move")):
        dx, dy = map(int, name.removeprefix("move:").split(","))
        if (cell := start + match.arena.cell(dx, dy)) not in taken:
            best[name] = appraise(fight, i, cell, attacking) - 1e-4 * (dx * dx + dy * dy)
    top = max([appraise(fight, i, start, attacking) + 2e-9, *best.values()])
    return {match.arena.action_numbers[name] for name in best if best[name] >= top - 1e-9}


def with_brush():
    rows = [row.replace("..", ".b") for row in load("shootout").map.rows]
    rows = [row[:8] + row[7::-1] for row in rows]
    return load("shootout").replace(map={"rows": rows}, ground={"b": {"defense": 20}})


@pytest.mark.compiled
@pytest.mark.parametrize("scenario", [load("shootout"), with_brush()], ids=["plain", "cover"])
def test_cells_that_are_alike_are_rated_as_each_would_be_alone(scenario):
    match, moved = new_match(Arena(scenario), "random"), 0
    match.reset(1)
    for step in range(26):
        i, attacking = int(match.fight.head["decider"]), step % 3 > 0
        if step % 4 == 1 and any(name.startswith("move") for name in match.legal(i)):
            might_ratio(match.fight, 0)
            match.fight.mind["painted"] = 0
            action = reposition(match.fight, i, attacking)
            listed = match.fight.shortlist[: match.fight.mind["listed"] * (action != NOTHING)]
            assert set(listed.tolist()) == best_moves(match, i, attacking)
            moved += action != NOTHING
        match.step()
    assert moved
