import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.compiled

# An audit hook stands in for permissions, which do not hold for root.
PROGRAM = """
import os, sys
from numba.core import event
from affray.rules.jit import entry, kernel

@kernel
def double(number):
    return 2 * number

@entry
def quadruple(number):
    return double(double(number))

def refuse_writes(action, details):
    writes = action in ("os.mkdir", "os.remove", "os.utime")
    if action == "open":
        writes = details[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and os.environ["AFFRAY_CACHE"] in str(details[0]):
        raise PermissionError(13, "Permission denied")

if "read-only" in sys.argv:
    sys.addaudithook(refuse_writes)
with event.install_recorder("numba:compile") as compiles:
    print(quadruple(5), "compiled" if compiles.buffer else "loaded")
"""


def run(place, *options, program=PROGRAM):
    (place / "program.py").write_text(program)
    command = [sys.executable, place / "program.py", *options]
    settings = os.environ | {"AFFRAY_CACHE": str(place / "cache")}
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.fixture(scope="module")
def first_place(tmp_path_factory):
    place = tmp_path_factory.mktemp("first")
    assert run(place) == "20 compiled"
    return place


@pytest.fixture
def filled(first_place, tmp_path):
    shutil.copytree(first_place / "cache", tmp_path / "cache")
    return tmp_path


def spoil_machine_code(place):
    (path,) = place.rglob("*.nbc")
    data = path.read_bytes()
    path.write_bytes(data[:200] + bytes(500) + data[700:])


def cut_index_short(place):
    (path,) = place.rglob("*.nbi")
    path.write_bytes(path.read_bytes()[:40])


def test_a_read_only_cache_serves_a_newer_copy_of_the_source_at_another_path(filled):
    assert run(filled, "read-only") == "20 loaded"


@pytest.mark.parametrize("damage", [spoil_machine_code, cut_index_short])
def test_a_damaged_cache_heals(filled, damage):
    damage(filled)
    assert [run(filled), run(filled)] == ["20 compiled", "20 loaded"]


def test_a_damaged_read_only_cache_is_passed_over(filled):
    spoil_machine_code(filled)
    assert run(filled, "read-only") == "20 compiled"


def test_an_edit_takes_effect_even_if_it_cannot_be_saved(filled):
    assert run(filled, "read-only", program=PROGRAM.replace("2 *", "3 *")) == "45 compiled"


def test_a_file_in_the_place_of_the_cache_is_left_alone(tmp_path):
    (tmp_path / "cache").write_text("notes")
    assert run(tmp_path) == "20 compiled"
    assert (tmp_path / "cache").read_text() == "notes"


SHARED = """
import sys
from numba.core import event
from affray.rules.dice import chance_to_reach
from affray.rules.jit import entry

@entry
def first(bonus):
    return chance_to_reach(bonus, 12)

@entry
def second(bonus):
    return chance_to_reach(bonus, 2)

with event.install_recorder("numba:compile") as compiles:
    chance = globals()[sys.argv[1]](0)
names = {happening.data["dispatcher"].py_func.__name__ for _, happening in compiles.buffer}
print(round(36 * chance), "chance_to_reach" in names)
"""


def test_a_second_entry_links_the_kernels_that_another_process_compiled(tmp_path):
    assert [run(tmp_path, name, program=SHARED) for name in ("first", "second")] == [
        "1 True",
        "36 False",
    ]
    (path,) = tmp_path.rglob("chance_to_reach.*")
    path.write_bytes(path.read_bytes()[:-9])
    assert run(tmp_path, "first", program=SHARED + "# changed") == "1 True"


LARGE = """
from numba.core import event
from affray.rules.jit import entry, kernel, kernels

kernels._LARGE = 0

def double(number):
    return 2 * number

double.__module__ = "affray.test"  # only Affray's kernels are kept
kernel(double)

@entry
def quadruple(number):
    return double(double(number))

with event.install_recorder("numba:compile") as compiles:
    print(quadruple(5), "compiled" if compiles.buffer else "loaded")
"""


def test_a_kept_entry_finds_its_shared_kernels_or_is_compiled_again(tmp_path):
    program = "import sys\nsys.modules['affray.test'] = sys.modules['__main__']" + LARGE
    assert [run(tmp_path, program=program) for _ in range(2)] == ["20 compiled", "20 loaded"]
    (entry,), (kernel,) = tmp_path.rglob("*.nbc"), tmp_path.rglob("double.*")
    assert b"shared.double" in entry.read_bytes()
    kernel.unlink()
    assert run(tmp_path, program=program) == "20 compiled"
