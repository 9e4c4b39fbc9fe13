"""Does the humanoid stay on its feet in real time? The planner and the simulator run as nodes, and nothing waits."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.errors import require_extra
from pmda_ros.ros.executables import require_ros
from pmda_ros.sim.episode import Episode

TASK, TERM = "humanoid", "height"
THREADS = 2
SEEDS = range(100, 110)
SECONDS, QUICK_SECONDS = 10.0, 0.5


def standing_row(seed: int, duration: float) -> Row:
    from pmda_ros.bench.rigs.probe import Probe, start_probe

    with tempfile.TemporaryDirectory(prefix="pmda-") as folder, start_probe(Probe, Path(folder)) as probe:
        result = Path(folder, "result.npz")
        simulator = probe.start("simulator", task=TASK, seed=seed, seconds=duration, result_file=str(result))
        probe.start("planner", task=TASK, seed=seed, threads=THREADS, autostart=True, use_sim_time=True)
        probe.wait_for(lambda: simulator.poll() is not None)
        stops = [report["reason"] for report in probe.reports if report.get("mode") == "stopped"]
        episode = Episode.load(result)
    furthest = episode.distances[:, episode.terms.index(TERM)].max()
    return episode.summary() | {"furthest": furthest, "stop": stops[0] if stops else ""}


def run(session: Session) -> Iterator[Table]:
    require_ros()
    require_extra("gymnasium", "gymnasium")
    seeds, duration = (SEEDS[:1], QUICK_SECONDS) if session.quick else (SEEDS, SECONDS)
    columns = ("seed", "stood", "most off its height, m", "mean cost", "steps per plan", "late plans", "stopped by")
    table = Table(*columns, title=f"{TASK} for {duration:g} s over ROS, on {THREADS} threads")
    rows = session.timed_rows(standing_row, [{"seed": seed, "duration": duration} for seed in seeds], "standing")
    for row in rows:
        figures = (f"{row['furthest']:.2f}", f"{row['mean_cost']:.2f}", f"{row['steps_per_plan']:.0f}")
        late = f"{row['deadline_misses']} of {row['plans']}"
        table.add_row(str(row["seed"]), "yes" if row["success"] else "no", *figures, late, row["stop"])
    table.caption = f"It stood on {sum(row['success'] for row in rows)} of {len(rows)} seeds."
    yield table
