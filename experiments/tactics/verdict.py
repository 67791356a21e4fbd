"""A study's answer in plain words."""

from typing import Any

from affray.experiments.tactics.candidates import RUN, STAND

SAME_SURVIVORS = 0.1  # a smaller difference would hardly show in the answer


def _in_words(goal: str, value: float, members: int, brief: bool) -> str:
    if goal == "survivors":
        return f"{value:.1f}" if brief else f"{value:.1f} of {members} survive"
    if goal == "score":
        return f"{value:+z.2f}" if brief else f"it scores {value:+z.2f}"
    subject = "it wins" if goal == "win" else f"{goal.removeprefix('life of ')} lives in"
    return f"{value:.0%}" if brief else f"{subject} {value:.0%} of fights"


def _compared(finalists: list[dict[str, Any]], goal: str, figure: str, members: int) -> str:
    def told(plan: dict[str, Any], brief: bool) -> str:
        return _in_words(goal, plan["figures"][figure]["mean"], members, brief)

    baselines = [
        f"{told(plan, True)} if {name.lower()}"
        for name in (STAND, RUN)
        for plan in finalists[1:]
        if plan["name"] == name
    ]
    return told(finalists[0], False) + (f", against {' and '.join(baselines)}" if baselines else "")


def verdict(
    finalists: list[dict[str, Any]],
    goal: str,
    members: int,
    mix: dict[str, float],
    mix_value: float,
    given: set[str],
) -> list[str]:
    """The finalists are in order of rank. A `given` plan's name is the user's, and no sentence."""
    best, name = finalists[0], finalists[0]["name"]
    advice = f'Follow "{name}"' if name in given - {STAND, RUN} else name
    lead = ("survivors", "survivors") if goal == "score" else (goal, "goal")
    sentences = [f"{advice}: {_compared(finalists, *lead, members)}."]
    if goal == "score":
        score = _compared(finalists, goal, "goal", members)
        sentences.append(f"Counting the harm to both sides, {score}.")
    sentences.append(
        f"That is against the doctrine that does it most harm: {best['worst_doctrine']}."
    )
    if goal == "win" and best["figures"]["goal"]["mean"] < 0.005:
        sentences.append("No plan has a real chance of winning.")
    lives = {plan["name"]: plan["figures"]["survivors"]["mean"] for plan in finalists}
    safest = max(lives, key=lives.__getitem__)
    if lives[safest] > lives[name] + SAME_SURVIVORS:
        sentences.append(
            f'With "{safest}", {_in_words("survivors", lives[safest], members, False)}.'
            ' To put lives first, choose the goal "survivors".'
        )
    if tied := [f'"{plan["name"]}"' for plan in finalists[1:] if plan["tied"]]:
        sentences.append(f"These fights cannot tell it apart from {' or '.join(tied)}.")
    if len(mix) > 1 and mix_value > (best["figures"]["goal"]["high"] or mix_value):
        shares = ", ".join(f'"{name}" {share:.0%}' for name, share in mix.items())
        result = _in_words(goal, mix_value, members, False)
        sentences.append(f"If the enemy can adapt, choose at random: {shares}. Then {result}.")
    if best["figures"]["timeout"]["mean"] >= 0.05:
        sentences.append(
            f"Beware: {best['figures']['timeout']['mean']:.0%} of its fights ran out of rounds."
        )
    return sentences
