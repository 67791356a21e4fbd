import io

import pytest

from affray.agents import Battle
from affray.experiments.simulate import simulate
from affray.scenarios import AffrayError
from tests.table import scenario

PAIR = scenario(
    [{"at": [0, 0], "health": 4, "brawn": 4}], [{"at": [4, 0], "health": 2, "speed": 0}]
)


class Runners:
    def __call__(self, decision):
        return {member.agent: "flee" for member in decision.members}


def test_a_python_policy_gives_the_figures_of_the_script_that_it_copies():
    named = f"{__name__}:Runners"
    own, script = (simulate("rout", 50, {"party": p}, seed=1) for p in (named, "coward"))
    assert own.fates == script.fates
    assert own.endings["escape"] > 0


def test_a_decision_shows_the_side_its_members_and_their_masks():
    def policy(decision):
        (member,) = decision.members
        assert (decision.side, decision.round, decision.phase) == ("party", 1, "declare")
        assert decision.target(member, "chase:0") is decision.foes[0]
        assert decision.masks[0, decision.action_names.index("move:2,0")] == 1
        assert decision.observations.shape[0] == 1
        return ["Move: 2, 0"]

    battle = Battle(PAIR, {"party": policy})
    battle.step()
    assert battle["party_0"].at == (2, 0)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda decision: "hold", "Return one action for each of party_0"),
        (lambda decision: [], "Return one action"),
        (lambda decision: {"foes_0": 0}, "Return one action"),
        (lambda decision: ["flea"], "party_0: 'flea' is not an action. Did you mean 'flee'"),
        ("no_such_module:policy", "cannot be loaded"),
        ("math:pi", "not a policy"),
        ("agressive", "side party: 'agressive' is not a policy. Did you mean 'aggressive'"),
    ],
)
def test_a_faulty_policy_gets_one_message(policy, message):
    with pytest.raises(AffrayError, match=message):
        Battle(PAIR, {"party": policy}).step()


def test_a_person_types_actions_and_is_corrected(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("attack 0\n?\nmove 2 0\nATTACK:0\n"))
    battle = Battle(PAIR, {"party": "human", "foes": "aggressive"})
    battle.run_model()
    assert (battle.outcome.winner, battle.outcome.rounds) == ("party", 2)
    shown = capsys.readouterr().err
    assert "'attack:0' is not possible now" in shown
    assert "move:2,2" in shown


def test_the_end_of_input_is_a_message(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    with pytest.raises(AffrayError, match="input ended"):
        Battle("shootout", "human").run_model()
