"""A cache that is damaged or cannot be written costs a compilation, and nothing else."""

import resource
from pathlib import Path

import pytest

from pmda_ros.native.cache import CodeCache
from pmda_ros.native.jit import Callback, compiled


def double(value: int) -> int:
    return 2 * value


def compilations():
    """Use a function and a callback as a new process would, and return how many had to be compiled."""
    function, callback = compiled(double), Callback(double).native
    assert (function(1.5), callback.ctypes(4)) == (3.0, 8)
    return function.stats.cache_misses.total() + 1 - callback.cache_hits


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PMDA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(CodeCache, "write_failed", False)
    return tmp_path / "cache"


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


DAMAGE = {
    "empty": lambda code: b"",
    "cut_short": lambda code: code[: len(code) // 2],
    "zeroed_within": lambda code: code[:300] + bytes(512) + code[812:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_code_is_compiled_again_and_replaced(cache, caplog, damage):
    assert compilations() == 2
    for file in files(cache):
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert (compilations(), compilations(), caplog.messages) == (2, 0, [])


def test_a_failed_write_gives_one_message_and_leaves_nothing(cache, caplog):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))  # as a full disk, it fails a write halfway
    try:
        compiled_when_full = compilations()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    (message,) = caplog.messages
    assert f"{cache} (File too large)" in message
    assert (compiled_when_full, files(cache)) == (2, [])
    assert (compilations(), compilations()) == (2, 0)


def test_without_a_cache_folder_nothing_is_kept_beside_the_source(cache, caplog):
    cache.touch()  # permissions would not stop root
    assert (compilations(), compilations()) == (2, 2)
    (message,) = caplog.messages
    assert "set PMDA_CACHE_DIR" in message
    assert not list(Path(__file__).parent.rglob("*double*"))


def test_a_full_cache_is_only_read(cache, caplog):
    compilations()
    paths = [cache, *cache.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    written = [path.stat().st_mtime_ns for path in paths]
    assert (compilations(), caplog.messages) == (0, [])
    assert [path.stat().st_mtime_ns for path in paths] == written
