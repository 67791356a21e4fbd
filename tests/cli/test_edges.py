import ctypes
import io
import os
import signal
import subprocess
import sys
import time

import pytest

from affray import cli
from affray.policies.names import resolve
from affray.rules.errors import AffrayError


@pytest.mark.parametrize("seconds_left", [0, 5])
def test_ctrl_c_in_a_callback_from_c_stops_the_command(monkeypatch, request, seconds_left):
    def interrupted():
        raise KeyboardInterrupt

    def command(**_):
        ctypes.CFUNCTYPE(None)(interrupted)()
        for _ in range(100 * seconds_left):
            time.sleep(0.01)
        ran_on.append(seconds_left)

    monkeypatch.setattr(cli, "app", command)
    # A job in the background starts with Ctrl-C ignored.
    usual, ran_on = signal.signal(signal.SIGINT, signal.default_int_handler), []
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    with pytest.raises(SystemExit) as stop:
        cli.main()
    assert stop.value.code == 130
    assert not any(ran_on)


class NeedsDepth:
    def __init__(self, depth):
        pass


class Faulty:
    def __init__(self):
        raise TypeError("the user's own")


def test_a_policy_with_the_wrong_arguments_is_refused():
    with pytest.raises(AffrayError, match=r"cannot be built.*'depth'"):
        resolve(NeedsDepth)
    with pytest.raises(AffrayError, match="must take one argument"):
        resolve(lambda: [])


def test_an_error_inside_a_policy_is_left_alone():
    with pytest.raises(TypeError, match="the user's own"):
        resolve(Faulty)


@pytest.mark.parametrize(("typed", "message"), [(None, "is closed"), (b"\xff\n", "not utf-8")])
def test_human_reports_input_that_cannot_be_read(monkeypatch, capsys, typed, message):
    monkeypatch.setattr(sys, "stdin", typed and io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
    monkeypatch.setattr(sys, "argv", ["affray", "fight", "duel", "--policy", "human"])
    with pytest.raises(SystemExit) as stop:
        cli.main()
    assert stop.value.code == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_message():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "affray", "check", "duel"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("affray: The output cannot be written")
