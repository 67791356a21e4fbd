import numpy as np
import torch

from affray.experiments.training.cover import Cover
from affray.policies.players import new_match
from affray.scenarios import Arena, Scenario


def sight_by_the_rules(rows, watcher, watched):
    sides = [
        {"name": n, "members": [{"at": at, "health": 1}]}
        for n, at in (("a", watcher), ("b", watched))
    ]
    match = new_match(Arena(Scenario(ruleset="raw", map={"rows": rows}, sides=sides)))
    match.reset(0)
    return dict(zip(match.arena.observation_names, match.observe(0, 1)[0][0], strict=True))


def test_a_wall_within_three_cells_hides_what_it_hides_by_the_rules():
    random, results = np.random.default_rng(0), []
    for _ in range(40):
        cells = np.full((13, 13), ".")
        cells[6, 5:8], cells[4, 4], cells[8, 7] = list("#.o"), "#", "#"  # no two touch corners
        step, foe = random.integers(-2, 3, 2), random.integers(0, 13, 2)
        stand = step + 6
        if {cells[y, x] for x, y in (stand, foe)} != {"."} or {(*stand,), (6, 6)} & {(*foe,)}:
            continue
        rows = ["".join(row) for row in cells]
        seen = sight_by_the_rules(rows, [6, 6], foe.tolist())
        ground = torch.tensor([[v] for name, v in seen.items() if name.startswith("ground:")])
        guess = Cover(torch.tensor(step)[None])(ground, torch.tensor(foe - 6)[:, None, None])
        results.append(sight_by_the_rules(rows, stand.tolist(), foe.tolist())["foe:0.seen"])
        assert guess.item() == results[-1], (step, foe)
    assert 3 < sum(results) < len(results) - 3
