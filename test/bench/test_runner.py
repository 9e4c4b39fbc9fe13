"""The runner: order, resuming, workers and a Dask cluster."""

import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
import runner_jobs
from distributed import LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.table import Table
from runner_jobs import compile_on_meeting, fail_at_two, square

from pmda_ros.bench.runner import provenance
from pmda_ros.bench.runner.session import ROWS, TABLES, Session
from pmda_ros.bench.runner.workers import run_in_worker
from pmda_ros.cli.main import main
from pmda_ros.errors import InputError

pytestmark = pytest.mark.slow

TWO_WORKERS = """
import signal, sys, pathlib, runner_jobs
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
from pmda_ros.bench.runner.session import Session
with Session(pathlib.Path(sys.argv[1]), workers=2) as session:
    session.rows(runner_jobs.square, [{"x": x, "folder": sys.argv[1]} for x in range(6)])
"""


def squares(folder, numbers, method="rows", function=square, **options):
    with Session(folder, **{"workers": 1, **options}) as session:
        rows = getattr(session, method)(function, [{"x": x, "folder": str(folder)} for x in numbers])
    return [row["square"] for row in rows]


def take_calls(folder):
    traces = list(folder.glob("call-*"))
    for trace in traces:
        trace.unlink()
    return sorted(int(trace.name.split("-")[1]) for trace in traces)


def wait_until(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def test_only_new_jobs_run_and_rows_come_in_order(tmp_path):
    assert squares(tmp_path, [2, 1, 2]) == [4, 1, 4]
    assert take_calls(tmp_path) == [1, 2]
    assert squares(tmp_path, [3, 1]) == [9, 1]
    assert take_calls(tmp_path) == [3]


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(0, 1))
def test_a_file_cut_anywhere_loses_only_the_torn_row(share):
    with tempfile.TemporaryDirectory() as name:
        folder, file = Path(name), Path(name, ROWS)
        squares(folder, range(4))
        take_calls(folder)
        whole = file.read_bytes()
        cut = round(share * len(whole))
        file.write_bytes(whole[:cut])
        for rerun in (list(range(whole[: cut + 1].count(b"\n"), 4)), []):
            assert squares(folder, range(4)) == [0, 1, 4, 9]
            assert take_calls(folder) == rerun
        assert file.read_bytes().startswith(whole[:cut])


def test_rows_of_other_code_are_kept_but_not_used(tmp_path, capsys):
    source = tmp_path / "job.py"
    for power in (2, 3, 2):
        source.write_text(f"def job(x, folder):\n    return {{'square': x**{power}}}\n")
        assert squares(tmp_path, [2], function=runpy.run_path(str(source))["job"]) == [2**power]
    assert "1 stored rows are from other code" in capsys.readouterr().err
    assert (tmp_path / ROWS).read_text().count('"result"') == 2


def test_the_digest_covers_what_a_job_imports_within_functions(tmp_path, monkeypatch):
    package = tmp_path / "pmda_ros"
    package.mkdir()
    monkeypatch.setattr(provenance, "PACKAGE", package)
    (tmp_path / "job.py").write_text("def job():\n    from pmda_ros import near\n")
    (package / "near.py").write_text("from pmda_ros.far import VALUE\n")
    digests = set()
    for value in (1, 2):
        (package / "far.py").write_text(f"VALUE = {value}\n")
        digests.add(provenance.code_digest(runpy.run_path(str(tmp_path / "job.py"))["job"]))
    assert len(digests) == 2


def test_timings_resume_after_an_interruption_but_not_after_a_whole_run(tmp_path):
    def interrupted():
        with Session(tmp_path) as session:
            session.timed_rows(square, [{"x": 0, "folder": str(tmp_path)}])
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(tmp_path.glob(f"call-0-{os.getpid()}-*"))
    for _ in range(2):
        squares(tmp_path, [0, 1], "timed_rows")
        assert take_calls(tmp_path) == [0, 1]


def test_a_failing_job_leaves_the_earlier_rows(tmp_path):
    with pytest.raises(ZeroDivisionError), Session(tmp_path, workers=1) as session:
        session.rows(fail_at_two, [{"x": x} for x in range(3)])
    lines = map(json.loads, (tmp_path / ROWS).read_text().splitlines())
    assert [line["result"]["inverse"] for line in lines] == [0.5, 1]


def test_a_newer_format_and_a_second_run_are_refused(tmp_path):
    with Session(tmp_path), pytest.raises(InputError, match="another run"):
        Session(tmp_path)
    (tmp_path / ROWS).write_text('{"format": 2}\n')
    with pytest.raises(InputError, match="format 1"):
        Session(tmp_path)


def test_tables_plots_and_origins_are_written(tmp_path):
    with Session(tmp_path, workers=1) as session:
        session.rows(fail_at_two, [{"x": 0}])
        session.add_table(Table("a heading"))
        with session.figure("curve", columns=2) as axes:
            axes[1].plot([0, 1])
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    for text in ("a heading", "mujoco", "processor"):
        assert text in (tmp_path / TABLES).read_text()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_a_run_which_then_resumes(tmp_path, ending):
    (tmp_path / "hold").touch()
    with subprocess.Popen([sys.executable, "-c", TWO_WORKERS, tmp_path], cwd=Path(runner_jobs.__file__).parent) as run:
        try:
            wait_until(lambda: list(tmp_path.glob("call-4-*")) and (tmp_path / ROWS).read_text().count("\n") == 3)
            workers = psutil.Process(run.pid).children()
            run.send_signal(ending)
            run.wait(60)
            wait_until(lambda: not any(map(is_alive, workers)))
        finally:
            (tmp_path / "hold").unlink()
            run.kill()
    assert len(workers) >= 2
    take_calls(tmp_path)
    assert squares(tmp_path, range(6)) == [0, 1, 4, 9, 16, 25]
    assert take_calls(tmp_path) == [3, 4, 5]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_of_two_workers_with_a_cold_cache_one_compiles(tmp_path, monkeypatch):
    monkeypatch.setenv("PMDA_CACHE_DIR", str(tmp_path / "cache"))
    with Session(tmp_path, workers=2) as session:
        rows = session.rows(compile_on_meeting, [{"x": x, "folder": str(tmp_path)} for x in range(2)])
    assert sorted((row["compiled"], row["sum"]) for row in rows) == [(0, 45), (1, 45)]


def test_a_dask_cluster_gives_the_same_table(tmp_path, capsys):
    command = ["bench", "packing", "--quick", "--output"]
    assert main([*command, str(tmp_path / "here")]) == 0
    table = capsys.readouterr().out
    unseen = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **unseen) as cluster:
        assert main([*command, str(tmp_path / "there"), "--scheduler", cluster.scheduler_address]) == 0
        assert cluster.scheduler.n_tasks == 16
    assert capsys.readouterr().out == table


def test_a_worker_with_other_code_refuses():
    with pytest.raises(InputError, match="other source code"):
        run_in_worker(fail_at_two, {"x": 0}, "another digest")
