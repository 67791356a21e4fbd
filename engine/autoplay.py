"""The compiled loop that plays a fight by script, with no call back to Python."""

from affray.rules.endings import is_over
from affray.rules.fight import Fight, advance, is_asked, may_be_asked
from affray.rules.jit import entry, hook, inlined, kernel
from affray.rules.streaks import end_streak, start_streak


@hook
def decide(fight: Fight, side: int, script: int) -> None:
    """Write `choices` for the members who are asked, except those marked `outside`.

    `affray.policies.scripted` supplies it, and says what each number of `script` means.
    """
    raise NotImplementedError


@entry
def run_script(fight: Fight, side: int, script: int) -> None:
    if fight.head["asked"] >> side & 1:
        decide(fight, side, script)


@inlined
def ask_scripts(fight: Fight) -> None:
    """`scripts` choose for everyone who is not `outside`."""
    for side in range(2):
        if fight.scripts[side] and fight.head["asked"] >> side & 1:
            decide(fight, side, fight.scripts[side])


@kernel
def play_step(fight: Fight) -> None:
    ask_scripts(fight)
    advance(fight)


@inlined
def awaits_outside(fight: Fight) -> bool:
    for i in may_be_asked(fight):  # noqa: SIM110  (Numba cannot compile `any`)
        if fight.outside[i] and is_asked(fight, i):
            return True
    return False


@inlined
def play_on(fight: Fight) -> None:
    """Until someone outside must decide, or the fight is over."""
    while not is_over(fight) and not awaits_outside(fight):
        play_step(fight)


@inlined
def play_for(fight: Fight, steps: int) -> None:
    """Or until it is over. Nobody may be outside."""
    start_streak(fight)
    for _ in range(steps):
        if is_over(fight):
            break
        play_step(fight)
    end_streak(fight)
