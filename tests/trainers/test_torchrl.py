import pytest
import torch
from torchrl.envs import GymWrapper, PettingZooWrapper, check_env_specs

from affray.envs import percentile_v0, raw_v0
from affray.envs.torchrl import SidesEnv
from affray.policies.players import new_match
from affray.scenarios import Arena, load
from tests.envs.driving import version_of
from tests.table import scenario

pytestmark = [
    pytest.mark.compiled,
    pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested"),
]


def test_the_example_trains_both_sides_and_respects_the_masks(example):
    train = example("torchrl_ppo")["train"]
    untrained, policy = train(rollouts=0), train(rollouts=2, steps=64)
    for before, after in zip(untrained.parameters(), policy.parameters(), strict=True):
        assert torch.isfinite(after).all()
        assert not torch.equal(before, after)

    game = raw_v0.parallel_env("skirmish", masked="raise")
    fight = PettingZooWrapper(game, seed=1).rollout(1000, policy)
    assert game.outcome is not None  # a death did not end the rollout early
    scores = game.outcome.scores
    earned = fight["next", "party", "reward"].sum(0).flatten()
    assert earned.tolist() == pytest.approx([scores["party"] - scores["foes"]] * 5, abs=1e-5)


@pytest.mark.parametrize("name", ["shield-v1", "brawl"])
def test_the_sides_env_plays_the_fight_that_a_match_does(name):
    check_env_specs(SidesEnv(name, 3, seed=0))
    torch.manual_seed(0)
    short = load(name).replace(max_rounds=2)
    env, match = SidesEnv(short, 3, seed=5), new_match(Arena(short))
    match.reset(5, number=1)
    sides, earned = match.arena.sides, 0.0

    def any_legal(tensordict):
        for group in map(tensordict.get, sides):
            group["action"] = torch.distributions.Categorical(group["action_mask"].float()).sample()
        return tensordict

    for step in env.rollout(40, any_legal, break_when_any_done=False)[1]:
        seen = torch.cat([step[side, "observation"] for side in sides])
        assert (seen.numpy() == match.observe(0, len(seen))[0]).all()
        match.fight.choices[:] = torch.cat([step[side, "action"] for side in sides]).numpy()
        match.resolve()
        earned += float(step["next", "foes", "reward"][0] - step["next", "party", "reward"][-1])
        assert bool(step["next", "terminated"]) == match.over
        if match.over:
            break
    scores = match.outcome.scores
    assert earned == pytest.approx(2 * (scores["foes"] - scores["party"]), abs=1e-5)


def test_turn_order_needs_only_use_mask():
    game = percentile_v0.env("brawl", max_cycles=3)
    env = PettingZooWrapper(game, use_mask=True, seed=0)
    check_env_specs(env)
    assert env.rollout(1000)["next", "done"][-1]
    assert game.outcome is not None


PERSON = {"str": 50, "con": 50, "siz": 50, "dex": 10}


def one_sure_death(ruleset):
    """Nobody can move, so the foe in reach dies and the other lasts until the timeout."""
    slayer, victim = {"health": 50, "brawn": 9}, {"health": 1}
    if ruleset == "percentile":
        slayer, victim = PERSON | {"skills": {"melee": 99}, "melee": {"damage": 90}}, PERSON
        # With nothing to decide, the fight would be played out in the step of the death.
        victim = victim | {"skills": {"firearms": 50}, "ranged": {"damage": 1, "range": 20}}
    foes = [victim | {"at": [1, 0]}, victim | {"at": [8, 4]}]
    rules = {"actions": ["attack", "aim"]}
    return scenario([slayer | {"at": [0, 0]}], foes, ruleset=ruleset, rules=rules, max_rounds=12)


@pytest.mark.parametrize("ruleset", ["raw", "percentile"])
def test_turn_order_plays_on_after_the_fallen_are_removed(ruleset):
    torch.manual_seed(0)
    fought = one_sure_death(ruleset)
    game = version_of(fought).env(fought, remove_fallen=True)
    fight = PettingZooWrapper(game, use_mask=True, seed=0).rollout(1000)
    assert (game.agents, game.outcome.rounds) == (["party_0", "foes_1"], 12)
    assert fight["next", "truncated"][-1]
    assert fight["next", "party_0", "reward"].sum() == pytest.approx(0.25)


def test_the_parallel_env_plays_on_after_the_fallen_are_removed():
    torch.manual_seed(0)
    game = raw_v0.parallel_env(one_sure_death("raw"), remove_fallen=True)
    fight = PettingZooWrapper(game, use_mask=True, done_on_any=False, seed=0).rollout(1000)
    assert game.outcome.rounds == 12
    assert fight["foes", "mask"][-1].tolist() == [False, True]


def test_gym_wrapper_takes_the_single_env():
    game = raw_v0.single_env("duel", max_cycles=3)
    env = GymWrapper(game)
    check_env_specs(env)
    assert env.rollout(100)["next", "done"][-1]
    assert game.outcome is not None


@pytest.mark.parametrize("categorical", [False, True])
def test_gym_wrapper_resets_each_fight_of_a_batch_as_it_ends(categorical):
    game = raw_v0.vector_env("duel", fights=4, max_cycles=4, opponents={"foes": "aggressive"})
    env = GymWrapper(game, categorical_action_encoding=categorical)
    check_env_specs(env)
    torch.manual_seed(0)
    env.set_seed(0)
    steps = env.rollout(40, break_when_any_done=False)
    rounds_left = 64 * steps["observation"][..., game.observation_names.index("fight.rounds_left")]
    done = steps["next", "done"][:, :-1, 0]
    assert (done.any(0) & ~done.all(0)).any()
    assert (rounds_left[:, 1:] == torch.where(done, 4, rounds_left[:, :-1] - 1)).all()
