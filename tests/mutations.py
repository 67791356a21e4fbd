"""Break the rules one at a time, in a copy, and see that a test notices.

    python -m tests.mutations [WORD]

With a word, only the mutations whose name holds it are tried. Golden playthroughs do not count.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

# By file in rules/: what goes wrong, the text, what replaces it, and the likeliest tests.
# fmt: off
MUTATIONS = {
    "dice/questions.py": [
        ("meeting the AC misses", "+ bonus >= target", "+ bonus > target", "raw/attacks"),
        ("a tied lunge goes to the later", "k if total > best else NOBODY", "k", "raw/things"),
        ("a tied chaser closes in", "= margin < 0", "= margin <= 0", "raw/chase"),
        ("a roll on the skill fails", "] <= tops[k]", "] < tops[k]", "percentile/attacks"),
        ("lower DEX wins a tie", "* 2048 - int(", "* 2048 + int(", "percentile/turns"),
    ],
    "raw/sheet.py": [
        ("medium armor is AC 8", '"medium": 9', '"medium": 8', "raw/attacks"),
        ("a loss costs one length", "(gap, 0, Run.LOSE)", "(gap, gap - 1, Run.LOSE)", "raw/chase"),
        ("nobody runs on Wits", 'Stat.WITS if unit["wits"] > unit["reflex"] else ', "",
         "raw/chase"),
    ],
    "raw/attacks.py": [
        ("a dropped fighter's attack is cancelled", "or kind == Kind.CHASE:",
         'or kind == Kind.CHASE or plan["harm"] >= unit["health"]:', "raw/attacks"),
        ("a shot rolls Brawn", "Stat.REFLEX if kind", "Stat.BRAWN if kind", "raw/attacks"),
        ("Wits needs no surprise", " and is_unaware(fight, fight.units[j])", "", "raw/ambush"),
        ("Wits needs no aim", "aimed_at == j and ", "", "raw/ambush"),
        ("only a round's last hit counts", '["harm"] += ', '["harm"] = ', "raw/attacks"),
        ("running is safe from shots", "kind != Kind.SHOOT and fight", "fight", "raw/chase"),
        ("death comes at 1 Health", 'unit["health"] == 0', 'unit["health"] <= 1', "raw/endings"),
        ("the disarmed swing their weapons", 'UNARMED if unit["disarmed"] else ', "",
         "raw/endings"),
        ("a shove rolls Reflex", "kind) else Stat.BRAWN", "kind) else Stat.REFLEX", "raw/attacks"),
        ("a blast catches runners", ' and not plan["outran"]', "", "raw/cards"),
    ],
    "raw/chase.py": [
        ("a tie gains a length", "Run.GAIN if lead > 0", "Run.GAIN if lead >= 0", "raw/chase"),
        ("the unchased gain nothing", "lead = 1  #", "lead = 0  #", "raw/chase"),
        ("a dropped runner escapes", ' or not is_active(unit)', "", "raw/chase"),
    ],
    "raw/legal.py": [
        ("a chase starts from four moves", "CHASE_MOVES = 3", "CHASE_MOVES = 4", "raw/chase"),
        ("the grappled can flee", ' & (unit["grappled"] == 0)', "", "raw/holds"),
        ("the disarmed can shoot", ' & (unit["disarmed"] == 0)', "", "raw/endings"),
    ],
    "raw/movement.py": [
        ("cells are contested with Brawn", '["reflex"]', '["brawn"]', "raw/movement"),
        ("two chargers can miss each other", "near or (fight", "near or (False and fight",
         "raw/movement"),
        ("chargers meet through a third", "mutual and _nobody_between(fight, i, j, False)",
         "mutual", "raw/movement"),
        ("stepping away cancels a swing", 'in_reach(fight, end, target["origin"]) or ', "",
         "raw/attacks"),
    ],
    "raw/lunges.py": [
        ("a worse weapon replaces a better", 'max(unit["melee"], thing["damage"])',
         'thing["damage"]', "raw/things"),
        ("a worse bow replaces a better", '(thing["damage"], thing["range"]) > (unit',
         '(thing["damage"], thing["range"]) != (unit', "raw/things"),
    ],
    "raw/shoves.py": [
        ("two can be shoved into one cell", "== base + 1", ">= base + 1", "raw/holds"),
    ],
    "raw/surrender.py": [
        ("a tied vote accepts", "2 * ayes > voters", "2 * ayes >= voters", "raw/endings"),
        ("a refused offer stands", '["offered"] = 0', '["offered"] = 1', "raw/endings"),
    ],
    "percentile/ladder.py": [
        ("Extreme is a quarter", "skill // 5", "skill // 4", "percentile/attacks"),
        ("skill 50 fumbles on 96", "skill < 50", "skill <= 50", "percentile/attacks"),
        ("the threshold does not jam", "malfunction - 1", "min(malfunction, 100)",
         "percentile/shooting"),
    ],
    "percentile/sheet.py": [
        ("aim stacks to 80", "MAX_AIM = 3", "MAX_AIM = 4", "percentile/shooting"),
        ("Hit Points round up", "(con + siz) // 10", "(con + siz + 9) // 10", "percentile/wounds"),
        ("Parry is all of Melee", "MELEE] // 2", "MELEE]", "percentile/defences"),
        ("Medicine is no help", ", skills[Skill.MEDICINE])", ", 0)", "percentile/wounds"),
        ("the 1d4 bonus ends early", "build <= 164", "build < 164", "percentile/attacks"),
    ],
    "../scenarios/percentile.py": [
        ("armor stacks", "max((piece.value for piece in self.armor), default=0)",
         "sum(piece.value for piece in self.armor)", "percentile/attacks"),
        ("hard armor stacks", "max((p.value for p in self.armor if not p.ordinary), default=0)",
         "sum(p.value for p in self.armor if not p.ordinary)", "percentile/attacks"),
    ],
    "percentile/modifiers.py": [
        ("bows get point-blank", ' * unit["firearm"]', "", "percentile/shooting"),
        ("Long starts a cell early", "apart > 2 * reach", "apart >= 2 * reach",
         "percentile/shooting"),
        ("each attacker adds 20 more", 'int(fight.units[j]["attackers"] > 0)',
         'fight.units[j]["attackers"]', "percentile/attacks"),
    ],
    "percentile/attacks.py": [
        ("a Hard hit deals the most", "<= Degree.EXTREME", "<= Degree.HARD", "percentile/attacks"),
        ("a defence meets every attack", "        defence = Kind.HOLD\n", "",
         "percentile/defences"),
        ("an equal defence fails", "answer > degree", "answer >= degree", "percentile/defences"),
        ("shots are free", "int(counts_shots(unit))", "0", "percentile/shooting"),
        ("reloading keeps the spares", '["spare"] -= rounds', '["spare"] -= 0',
         "percentile/shooting"),
        ("a Critical spell meets armor", "damage, degree == Degree.CRITICAL)", "damage, False)",
         "percentile/cards"),
    ],
    "percentile/legal.py": [
        ("one can defend after acting", 'unit["acted"] or ', "", "percentile/defences"),
        ("bullets can be parried", ' and attacker["firearm"]', " and False", "percentile/defences"),
        ("one can aim after moving", "is_loaded(unit) & unmoved", "is_loaded(unit)",
         "percentile/shooting"),
        ("aid can be tried again", ' & (other["tended"] == 0)', "", "percentile/wounds"),
        ("the unconscious can dodge", " or not is_active(unit)", "", "percentile/defences"),
        ("the engaged can flee", "when((not engaged) & has_way", "when(has_way",
         "percentile/chase"),
    ],
    "percentile/wounds.py": [
        ("half is no Major Wound", "2 * damage >=", "2 * damage >", "percentile/wounds"),
        ("death comes below -CON", "<= dies_at", "< dies_at", "percentile/wounds"),
        ("a Critical meets all armor", 'unit["hard_armor"] if critical else ', "",
         "percentile/attacks"),
        ("armor takes damage below 0", "max(damage - armor, 0)", "damage - armor",
         "percentile/attacks"),
        ("damage does not end an aim", "    end_aim(unit)\n", "", "percentile/shooting"),
        ("bleeding starts at once", '"] < fight.head', '"] <= fight.head', "percentile/wounds"),
        ("Hard aid restores HP", "<= Degree.EXTREME", "<= Degree.HARD", "percentile/wounds"),
    ],
    "percentile/chase.py": [
        ("an equal degree gains a band", "GAIN if own < best", "GAIN if own <= best",
         "percentile/chase"),
        ("a runner's fumble is a failure", "Run.FUMBLE if", "Run.LOSE if", "percentile/chase"),
    ],
    "percentile/recovery.py": [
        ("a hospital heals 3", '"hospital": (2,)', '"hospital": (3,)', "percentile/wounds"),
    ],
    "ways_out.py": [
        ("a runner passes through walls", 'leads_out(fight, unit["cell"])', "True",
         "ways_out"),
        ("a runner passes through foes", "if past or not", "if True or not", "ways_out"),
        ("a runner comes back among the foes", "if own_side else 0", "* 0", "raw/chase"),
    ],
    "routes.py": [
        ("a charge is a cell shorter", "return speed + 1", "return max(speed, 1)", "raw/movement"),
    ],
    "effects.py": [
        ("wards stack", 'max(fight.units[j]["ward"], amount)', 'fight.units[j]["ward"] + amount',
         "raw/cards"),
        ("healing has no cap", 'change, unit["max_health"])', "change, 9999)", "raw/cards"),
    ],
    "endings.py": [
        ("a fight gets a round too many", '"] < fight.head', '"] <= fight.head', "raw/endings"),
        ("the losers' bleeding live", 'unit["side"] != winner', "False", "percentile/endings"),
    ],
    "scores.py": [
        ("a prize is lost on escape", ' or holder["fate"] == Fate.ESCAPED', "", "scores"),
    ],
    "survey.py": [
        ("a wall's corner can be cut", "~across & ~down", "~(across & down)", "terrain"),
    ],
}
# fmt: on


def mutations():
    for file, listed in MUTATIONS.items():
        for name, old, new, tests in listed:
            folder, _, stem = tests.rpartition("/")
            yield (
                name,
                Path("rules", file),
                old,
                new,
                Path("tests/rules", folder, f"test_{stem}.py"),
            )


def first_failure(copy, *tests):
    """Uncompiled, which is quicker than compiling each mutation."""
    options = ["-x", "-q", "--tb=no", "--ignore=tests/rules/test_golden.py"]
    settings = {"NUMBA_DISABLE_JIT": "1", "PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": str(copy)}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *tests],
        cwd=copy,
        env=os.environ | settings | {"COLUMNS": "240"},
        capture_output=True,
        text=True,
    )
    if run.returncode not in (0, 1):
        sys.exit(f"The tests did not run:\n{run.stdout}{run.stderr}")
    return run.returncode and re.search(r"^FAILED .*?::(.*)", run.stdout, re.MULTILINE)[1]


def main(word=""):
    chosen, survivors = [m for m in mutations() if word in m[0]], 0
    with tempfile.TemporaryDirectory() as folder:
        unwanted = shutil.ignore_patterns(".*", "__pycache__", "test_mutations.py")
        copy = shutil.copytree(ROOT, Path(folder, "copy"), symlinks=True, ignore=unwanted)
        if failure := first_failure(copy, *dict.fromkeys(tests for *_, tests in chosen)):
            sys.exit(f"With nothing broken, this fails: {failure}")
        for name, file, old, new, tests in chosen:
            source = (ROOT / file).read_text()
            (copy / file).write_text(source.replace(old, new))
            failure = first_failure(copy, tests) or first_failure(copy, tests.parent)
            (copy / file).write_text(source)
            survivors += not failure
            print(f"{name}: {failure or 'SURVIVED'}", flush=True)
    print(f"{len(chosen) - survivors} of {len(chosen)} caught")
    sys.exit(survivors > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
