"""Loading and saving lose nothing, whoever else touches the file and however a save ends."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lorank


def run(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], check=False).returncode


def draft_of(path):
    return path.with_name(f".{path.name}.lorank-tmp")


@pytest.mark.parametrize("written", ["bytes(path.stat().st_size)", "b''"], ids=["zeros", "nothing"])
def test_a_loaded_model_outlasts_a_write_over_its_file(bpr, path, written):
    bpr.save(path)
    script = f"""import lorank, pathlib, sys
path = pathlib.Path(sys.argv[1])
model = lorank.load(path)
before = model.recommend(range(120))[0]
path.write_bytes({written})
assert (model.recommend(range(120))[0] == before).all()"""
    assert run(script, path) == 0


def test_the_next_save_clears_what_a_killed_one_left(bpr, path):
    bpr.save(path)
    before = path.read_bytes()
    script = f"""import lorank, os, sys
os.fsync = lambda _: os.kill(os.getpid(), {signal.SIGKILL:d})
lorank.PLSA(1).fit([[1]]).save(sys.argv[1])"""
    assert run(script, path) == -signal.SIGKILL
    assert path.read_bytes() == before
    assert set(path.parent.iterdir()) == {path, draft_of(path)}
    bpr.save(path)
    assert list(path.parent.iterdir()) == [path]


def test_a_leftover_draft_is_never_written_through(bpr, path):
    other = path.with_name("other")
    other.write_text("precious")
    draft_of(path).hardlink_to(other)
    bpr.save(path)
    assert other.read_text() == "precious"
    assert set(path.parent.iterdir()) == {path, other}


def test_saves_to_one_file_take_turns(bpr, plsa, path):
    def save_and_load(model):
        model.save(path)
        return lorank.load(path)  # Which compares the checksum.

    draft_of(path).touch()
    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(save_and_load, [bpr, plsa] * 20))) == 40
    assert list(path.parent.iterdir()) == [path]


def test_the_file_and_then_its_folder_are_synced(bpr, path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file), path.exists())))
    bpr.save(path)
    expected = [(path.stat().st_ino, False), (path.parent.stat().st_ino, True)]
    assert [(status.st_ino, renamed) for status, renamed in synced] == expected


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_and_mode_stay(bpr, path):
    path.touch(0o640)
    os.chown(path, 1234, 5678)
    bpr.save(path)
    after = path.stat()
    assert (after.st_uid, after.st_gid, stat.S_IMODE(after.st_mode)) == (1234, 5678, 0o640)


def test_a_dangling_link_gets_its_target(bpr, path):
    link = path.with_name("current")
    link.symlink_to(path.name)
    draft_of(path).touch()
    bpr.save(link)
    assert link.is_symlink()
    assert set(path.parent.iterdir()) == {link, path}
    assert_array_equal(lorank.load(path).item_factors, bpr.item_factors)


def test_saving_needs_nothing_that_windows_lacks(path):
    draft_of(path).touch()
    script = """import numpy, scipy.sparse, cffi, os, pathlib, sys
sys.platform, sys.modules["fcntl"] = "win32", None
del os.fchown, os.fchmod, os.register_at_fork, os.O_NOFOLLOW
import lorank
lorank.PLSA(1).fit([[1, 3]]).save(sys.argv[1])"""
    assert run(script, path) == 0
    assert list(path.parent.iterdir()) == [path]
    assert np.argmax(lorank.load(path).components_) == 1
