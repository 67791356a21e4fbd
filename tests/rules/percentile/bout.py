"""Plain sheets, and a table that is played one decision at a time."""

from affray.rules.errors import AffrayError
from affray.rules.events import Event
from affray.rules.percentile.ladder import Check, Degree
from tests.table import Table, scenario

HERO, ALLY, THIRD = "party_0", "party_1", "party_2"
FOE, OTHER_FOE = "foes_0", "foes_1"

# Faces against the usual skill of 60. A CON of 60 is checked against the same faces.
CRITICAL, EXTREME, HARD, REGULAR, FAIL, FUMBLE = 1, 12, 30, 60, 90, 100


def fighter(x, y, skills=(), **changes):
    """12 HP, so 6 is a Major Wound. Dodge 20, Parry 30, a 1d6 weapon and no damage bonus."""
    return {
        "at": [x, y],
        **{"str": 50, "con": 60, "siz": 60, "dex": 10},
        "skills": {"melee": 60, "firearms": 60, "athletics": 60, **dict(skills)},
        "melee": {"damage": "1d6"},
        **changes,
    }


def dummy(x, y, skills=(), **changes):
    """A fighter with no defence, so an attack on it takes one step."""
    changes = {"melee": {"damage": "1d6", "parry": False}, **changes}
    return fighter(x, y, {"dodge": 0, **dict(skills)}, **changes)


def gun(**changes):
    return {"damage": "1d4", "range": 10, "firearm": True, **changes}


def bow(**changes):
    return gun(firearm=False, **changes)


def field(width, height=1):
    return ["." * width] * height


def of_kind(events, kind):
    return [event for event in events if event.kind == kind]


def checks(events):
    """Each d100 roll, as what it was for and the skill that it was against."""
    return [(Check(event.test).word, event.skill) for event in of_kind(events, Event.CHECKED)]


def degrees(events):
    return [Degree(event.degree).word for event in of_kind(events, Event.CHECKED)]


class Bout(Table):
    """Every round goes in roster order, unless a test gives the initiative itself."""

    def __init__(self, party, foes, rows=None, *, initiative=None, **top):
        super().__init__(scenario(party, foes, rows, ruleset="percentile", **top))
        conscious = sum(member.get("hp", 1) > 0 for member in (*party, *foes))
        self.restart(initiative or range(1, conscious + 1))

    def do(self, agent, action, *rolls):
        """`rolls` must be exactly the step's faces, apart from the next round's initiative."""
        assert self.deciding == [agent]
        before, known, errors = self.fight.block.copy(), len(self.events), []
        for entrants in range(len(self.views) + 1):
            try:
                events = self.play([*rolls, *range(1, entrants + 1)], **{agent: action})
            except AffrayError as error:
                errors.append(error)
                continue
            if len(of_kind(events, Event.INITIATIVE)) == entrants:
                return events
            self.fight.block[:], self.events[known:] = before, []
        raise errors[0]

    def pass_to(self, agent):
        """Everyone holds until this one is asked."""
        while self.deciding != [agent]:
            self.do(self.deciding[0], "hold")

    def hold_until(self, number, *rolls):
        """Everyone holds until this round, or the end. `rolls` are for a round's chases."""
        known = len(self.events)
        while self.round < number and not self.over:
            is_last = sum(view.to_act > 0 for view in self.views) == 1
            self.do(self.deciding[0], "hold", *(rolls if is_last else ()))
        return self.events[known:]

    def kinds(self, agent):
        return {action.split(":")[0] for action in self.may(agent)}

    def moves(self, agent):
        steps = [action[5:] for action in self.may(agent) if action.startswith("move:")]
        return {tuple(map(int, step.split(","))) for step in steps}

    def sees(self, agent):
        """Its observation, by name."""
        row = self.observe(self[agent].index, 1)[0][0]
        return dict(zip(self.arena.observation_names, row.tolist(), strict=True))
