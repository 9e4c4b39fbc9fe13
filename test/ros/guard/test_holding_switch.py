"""The switch to the holding controller when the guard ends. A script takes the place of the ros2 command."""

import os
import subprocess
import sys

import pytest

from pmda_ros.errors import InputError
from pmda_ros.ros.guard.fallback import Fallback

GUARD = """
import os, signal, sys
from pmda_ros.ros.guard import fallback as guard_fallback
guard_fallback.LONGEST_SWITCH = float(sys.argv[1])
fallback = guard_fallback.Fallback("/arm/guard", "/arm/effort", "hold")
fallback.engage()
os.kill(os.getpid(), signal.SIGKILL)
"""
SWITCH = "ros2 control switch_controllers --deactivate effort --activate hold --strict -c /arm/controller_manager"


def kill_guard(folder, script, longest=200, **options):
    """Return what the guard's successors print, once none of them is left to hold its output open."""
    (folder / "ros2").write_text(f'#!/bin/sh\n[ "$3" = --help ] && exit 0\n{script}\n')
    (folder / "ros2").chmod(0o755)
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(folder)}
    command, options = [sys.executable, "-c", GUARD, str(longest)], {"stderr": subprocess.PIPE} | options
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False, **options).stderr


def logged(folder):
    (log,) = folder.glob("pmda-switch-*.log")
    return log.read_text()


@pytest.mark.parametrize(
    ("script", "result"),
    [
        ("exit 0", "succeeded"),
        ("echo waiting; echo hold is not loaded; exit 1", "FAILED (exit status 1: hold is not loaded)"),
    ],
)
def test_the_result_is_printed_and_logged(tmp_path, script, result):
    assert f"`{SWITCH}` {result}" in kill_guard(tmp_path, script)
    assert f"`{SWITCH}` {result}" in logged(tmp_path)


def test_the_result_is_logged_when_nobody_reads_the_guards_output_any_more(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    kill_guard(tmp_path, "echo switched", stderr=writer)
    os.close(writer)
    assert "succeeded" in logged(tmp_path)


def test_a_switch_that_gets_no_answer_is_ended_with_all_that_it_started(tmp_path):
    os.mkfifo(alive := tmp_path / "alive")
    with os.fdopen(os.open(alive, os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        printed = kill_guard(tmp_path, f"sleep 100000 > {alive} & wait", longest=1)
        assert "FAILED (no answer in 1 s)" in printed
        assert "emergency stop" in printed
        os.set_blocking(pipe.fileno(), True)
        assert pipe.read() == ""  # the end comes only when the last writer is gone


def test_without_ros2controlcli_the_guard_does_not_start(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="ros2controlcli"):
        Fallback(f"/{tmp_path.name}/guard", "/arm/effort", "hold")
