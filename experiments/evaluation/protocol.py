"""Fixed scenarios, seeds and opponents, so that two papers' figures can be compared."""

import hashlib
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from affray.engine.digests import code_digest, game_of
from affray.engine.executor import Executor, Progress
from affray.experiments import suite
from affray.experiments.common.aggregates import interquartile_mean
from affray.experiments.common.intervals import Interval, of_mean
from affray.experiments.common.setting import Setting
from affray.experiments.evaluation.results import Aggregate, Evaluation, Row
from affray.experiments.solver import Game, NoOdds
from affray.experiments.training.settings import Settings
from affray.policies.difficulty import at_its_best
from affray.policies.human import Human
from affray.policies.names import PolicyLike, by_side, name_of, resolve, side_of
from affray.policies.solved import SolvedPolicy
from affray.rules.errors import AffrayError
from affray.rules.terms import Ending
from affray.scenarios import Arena, load

PROTOCOL = 1  # it rises with any change to what follows
OPPONENTS = ("aggressive", "skirmisher", "tactician")
SEEDS = (7001, 7002, 7003, 7004, 7005)
FIGHTS = 100  # for each seed, opponent and side
GROUPS = {"solvable": suite.SOLVABLE, "training": suite.TRAINING, "held out": suite.HELD_OUT}
SCENARIOS = {name: group for group, names in GROUPS.items() for name in names}


def chosen_scenarios(names: Sequence[str] | None) -> list[str]:
    wanted = {load(name).name: name for name in names or ()}
    for name, typed in wanted.items():
        if name not in SCENARIOS or game_of(load(typed)) != game_of(load(name)):
            raise AffrayError(
                f"{typed} is not in the protocol, which has {', '.join(SCENARIOS)}. For any other"
                " scenario, use `affray tournament` and `affray exploit`."
            )
    return [name for name in SCENARIOS if name in wanted or not wanted]


def _resolved(policy: PolicyLike) -> Any:
    resolved = resolve(policy)
    if side_of(resolved) or isinstance(at_its_best(resolved), Human):
        raise AffrayError(f"{name_of(resolved)} cannot play both sides of the suite by itself.")
    return resolved


def _why_not(arena: Arena, policy: Any) -> str | None:
    solved = at_its_best(policy)
    if isinstance(solved, SolvedPolicy) and game_of(solved.scenario) != game_of(arena.scenario):
        return f"It was solved for {solved.scenario.name}."
    try:
        by_side(arena, policy)
    except AffrayError as error:
        return str(error).partition(": ")[2]
    return None


def _play(setting: Setting, policy: Any, executor: Executor) -> dict[str, np.ndarray]:
    """Each measure by opponent, side, seed and fight."""
    sides = setting.arena.sides
    batches = [
        setting.batch({sides[side]: policy, sides[1 - side]: opponent}, seed, FIGHTS)
        for opponent in OPPONENTS
        for side in (0, 1)
        for seed in SEEDS
    ]
    outcomes = np.stack([results.outcomes for results in executor.play(batches)])
    outcomes, side = outcomes.reshape(len(OPPONENTS), 2, len(SEEDS), FIGHTS), np.c_[:2][..., None]
    return {
        "reward": np.where(side, outcomes["rewards"][..., 1], outcomes["rewards"][..., 0]),
        "wins": outcomes["winner"] == side,
        "timeouts": outcomes["ending"] == Ending.TIMEOUT,
    }


def _of_gains(gains: np.ndarray) -> Interval | None:
    interval = of_mean(gains)
    return interval and (max(interval[0], 0.0), max(interval[1], 0.0))


def _scripted_bound(rewards: np.ndarray) -> tuple[float, Interval | None]:
    """What the opponent that does best on each side earns, in which the game's value cancels.

    It is picked on the first seed and measured on the others, or luck would raise the bound.
    """
    best = rewards[:, :, 0].mean(axis=-1).argmin(axis=0)
    gains = -rewards[best, (0, 1), 1:].mean(axis=0).ravel()
    return max(float(gains.mean()), 0.0), _of_gains(gains)


def _exploitability(
    setting: Setting, game: Game | None, policy: Any, rewards: np.ndarray, training: Settings | None
) -> tuple[str, float, Interval | None, str | None]:
    """The method, the figure, its interval, and why it is not exact."""
    reason = "The scenario cannot be solved."
    if game:
        try:
            return "exact", game.exploit(policy).exploitability, None, None
        except NoOdds as error:
            reason = f"{getattr(error, 'reason', 'It does not give the odds of its actions')}."
    gain, interval = _scripted_bound(rewards)
    if training:
        from affray.experiments.training.response import trained_response

        bound = trained_response(setting.arena.scenario, policy, training)
        if bound.exploitability >= gain:  # a short run can be weaker than a script
            return "trained", bound.exploitability, bound.interval, reason
    return "scripts", gain, interval, reason


def _measure(name: str, policies: list[Any], executor: Executor, training: Settings | None) -> Row:
    setting, group = Setting(name), SCENARIOS[name]
    ruleset = setting.arena.scenario.ruleset
    if reason := next(filter(None, (_why_not(setting.arena, p) for p in policies)), None):
        return Row(name, ruleset, group, skipped=reason)
    played = [_play(setting, policy, executor) for policy in policies]
    rewards, wins, timeouts = (np.stack([each[key] for each in played]) for key in played[0])
    game = Game(name) if group == "solvable" else None
    methods, gains, spans, reasons = zip(
        *(
            _exploitability(setting, game, policy, earned, training)
            for policy, earned in zip(policies, rewards, strict=True)
        ),
        strict=True,
    )
    # The fights of one seed and number share their set-up, so together they are one sample.
    samples, several = rewards.mean(axis=(1, 2)), len(policies) > 1
    runs = samples.mean(axis=(1, 2)) if several else samples[0].mean(axis=1)
    method = next((method for method in methods if method != "exact"), "exact")
    return Row(
        name,
        ruleset,
        group,
        reward=float(rewards.mean()),
        interval=of_mean(runs if several else samples.ravel()),
        reward_by_run=runs.tolist(),
        against=dict(zip(OPPONENTS, rewards.mean(axis=(0, 2, 3, 4)).tolist(), strict=True)),
        wins=float(wins.mean()),
        timeouts=float(timeouts.mean()),
        exploitability=float(np.mean(gains)),
        exploitability_interval=_of_gains(np.array(gains)) if several else spans[0],
        exploitability_by_policy=list(gains),
        lower_bound=method != "exact",
        method=method,
        reason=next(filter(None, reasons), None),
    )


def _aggregates(rows: list[Row]) -> list[Aggregate]:
    """Each rule set has its own, because a network plays only one."""
    groups: dict[tuple[str, str, str], list[list[float]]] = {}
    for row in (row for row in rows if not row.skipped):
        groups.setdefault((row.ruleset, row.group, "reward"), []).append(row.reward_by_run)
        if row.method == "exact":
            key = row.ruleset, row.group, "exploitability"
            groups.setdefault(key, []).append(row.exploitability_by_policy)
    return [
        Aggregate(*key, len(scores), *interquartile_mean(np.transpose(scores)))
        for key, scores in groups.items()
    ]


def _described(policy: Any) -> dict[str, str | None]:
    model = getattr(at_its_best(policy), "model", None)
    digest = hashlib.sha256(model).hexdigest() if isinstance(model, bytes) else None
    return {"name": name_of(policy), "sha256": digest}


def _versions() -> dict[str, Any]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "onnxruntime")}
    own = {"affray": version("affray"), "code": code_digest(), "suite": suite.VERSION}
    return own | {"protocol": PROTOCOL, "python": platform.python_version()} | libraries


def evaluate(
    policy: PolicyLike | list[PolicyLike],
    scenarios: Sequence[str] | None = None,
    train: int | None = None,
    executor: Executor | None = None,
    progress: Progress = None,
) -> Evaluation:
    """A list holds one policy for each training seed. `progress` counts scenarios.

    With `train`, each bound also tries a response that learns from that many decisions.
    """
    policies = [_resolved(p) for p in (policy if isinstance(policy, list | tuple) else [policy])]
    if not policies:
        raise AffrayError("Name a policy to evaluate.")
    names, executor, rows = chosen_scenarios(scenarios), executor or Executor(), []
    training = None
    if train is not None:
        training = Settings(samples=train, seed=SEEDS[0], threads=executor.threads)
        import affray.experiments.training.response  # noqa: F401  (torch is better missed now)
    for name in names:
        rows.append(_measure(name, policies, executor, training))
        if progress:
            progress(1)
    if all(row.skipped for row in rows):
        raise AffrayError(f"There is nothing to evaluate. {rows[0].scenario}: {rows[0].skipped}")
    return Evaluation(
        policies=[_described(policy) for policy in policies],
        versions=_versions(),
        opponents=[*OPPONENTS],
        seeds=[*SEEDS],
        fights=FIGHTS,
        train=train,
        runs="policies" if len(policies) > 1 else "seeds",
        scenarios=rows,
        aggregates=_aggregates(rows),
    )
