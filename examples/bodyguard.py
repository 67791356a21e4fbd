"""Give some combatants a mind of their own in plain Python, and measure it with Mesa's tools."""

import mesa
import pandas as pd

from affray.agents import Battle, Combatant


class Bodyguard(Combatant):
    """Strikes whichever foe is nearest to its frailest ally."""

    def declare(self) -> str | None:
        ward = min((ally for ally in self.party.members if ally.active), key=lambda a: a.health)
        strikes = [a for a in self.legal_actions() if a.startswith(("attack", "shoot"))]

        def distance_to_ward(action: str) -> int:
            (x, y), (ward_x, ward_y) = self.target(action).at, ward.at
            return max(abs(x - ward_x), abs(y - ward_y))

        # With nobody to strike, None leaves the choice to the side's policy.
        return min(strikes, key=distance_to_ward, default=None)


class Escort(Battle):
    def __init__(self, foes: str = "aggressive", seed: int | None = None) -> None:
        policies = {"party": "aggressive", "foes": foes}
        super().__init__("skirmish", policies, seed, combatant={"party": Bodyguard})


def main() -> None:
    battle = Escort(seed=1)
    battle.datacollector = mesa.DataCollector(agent_reporters={"health": lambda c: c.health})
    battle.run_model()
    print(battle.draw())
    print(battle.datacollector.get_agent_vars_dataframe()["health"].unstack().tail(3))

    # Mesa 3.5 takes the seeds as `rng`, and 3.3 as one more parameter.
    parameters, seeds = {"foes": ["aggressive", "tactician"]}, list(range(50))
    if mesa.__version__ >= "3.4":
        runs = mesa.batch_run(Escort, parameters, rng=seeds, display_progress=False)
    else:
        runs = mesa.batch_run(Escort, parameters | {"seed": seeds}, display_progress=False)
    print(pd.DataFrame(runs).groupby("foes")["winner"].value_counts(normalize=True))


if __name__ == "__main__":
    main()
