"""Files that are saved over, or that change while the command runs."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import compile_c

TRAIN = "train interactions.csv --rank 2 -o "


@pytest.fixture
def hook(write):
    """An environment in which C code takes the place of functions of the C library."""

    def environment(code):
        headers = ["signal.h", "stdio.h", "stdlib.h", "sys/stat.h", "unistd.h"]
        write("hook.c", "".join(f"#include <{name}>\n" for name in headers) + code)
        compile_c("-shared", "-fPIC", "hook.c", "-o", "hook.so")
        return os.environ | {"LD_PRELOAD": "./hook.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}

    return environment


def test_a_full_disk_leaves_the_old_model(lorank, shop):
    before = shop.read_bytes(), set(Path().iterdir())

    def cap_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "cannot write shop" in lorank.fails(6, TRAIN + "shop", preexec_fn=cap_files)
    assert (shop.read_bytes(), set(Path().iterdir())) == before


def test_a_kill_leaves_the_old_model_and_the_next_save_clears_up(lorank, shop, hook):
    killed = hook("int fsync(int file) { return raise(SIGKILL); }")
    before = shop.read_bytes(), set(Path().iterdir())
    assert lorank.run(TRAIN + "shop", env=killed).returncode == -signal.SIGKILL
    assert shop.read_bytes() == before[0]
    assert set(Path().iterdir()) - before[1] == {Path(".shop.lorank-tmp")}
    lorank(TRAIN + "shop")
    assert set(Path().iterdir()) == before[1]


def test_saves_at_once_take_turns(lorank, shop, hook):
    slow = hook("int fsync(int file) { return usleep(30000); }")
    before = set(Path().iterdir())
    line = [lorank.program, "train", "interactions.csv", "-q", "-o", "shop", "--rank"]
    saves = [subprocess.Popen([*line, str(rank)], env=slow) for rank in range(1, 6)]
    assert [save.wait() for save in saves] == [0] * 5
    assert lorank("info shop")["rank"] <= 5
    assert set(Path().iterdir()) == before


def test_the_folder_is_synced(lorank, hook):
    telling = hook("""int fsync(int file) {
      struct stat status;
      fstat(file, &status);
      if (S_ISDIR(status.st_mode) && access("new", F_OK) == 0) fputs("synced", stderr);
      return 0;
    }""")
    assert lorank.run(TRAIN + "new --quiet", env=telling).stderr == b"synced"


def test_the_owner_the_mode_and_a_link_stay(lorank, shop):
    shop.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(shop, 1234, 5678)
    Path("link").symlink_to(shop)
    before, status = shop.read_bytes(), shop.stat()
    with shop.open("rb") as old:
        lorank(TRAIN + "link")
        assert old.read() == before  # So a process that has mapped it is safe.
    assert lorank("info shop")["rank"] == 2
    assert Path("link").is_symlink()
    for field in "st_mode", "st_uid", "st_gid":
        assert getattr(shop.stat(), field) == getattr(status, field)


def test_a_dangling_link_is_followed(lorank):
    Path("models").mkdir()
    Path("models/latest").symlink_to("first")
    Path("link").symlink_to("models/latest")
    lorank(TRAIN + "link")
    assert Path("link").is_symlink()
    assert lorank("info models/first")["rank"] == 2
    Path("loop").symlink_to("loop")
    assert "symbolic links" in lorank.fails(6, TRAIN + "loop")


def test_the_longest_name(lorank):
    lorank(TRAIN + "m" * 255)
    assert lorank("info " + "m" * 255)["rank"] == 2


def test_a_model_may_be_written_over_while_it_is_in_use(lorank):
    lorank("topics documents.txt -k 4 -o model")
    expected = lorank.text("infer model documents.txt").encode()
    os.mkfifo("pipe")
    line = [lorank.program, "infer", "model", "pipe"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as command:
        with Path("pipe").open("wb") as pipe:  # It opens once the command has its model.
            Path("model").write_bytes(b"")
            pipe.write(Path("documents.txt").read_bytes())
        assert command.stdout.read() == expected


@pytest.mark.parametrize(
    "line",
    [
        "train kept",
        "train interactions.csv --labels kept",
        "train interactions.csv --test kept",
        "train interactions.csv --features kept",
        "train interactions.csv --graph kept",
        "topics kept",
        "topics documents.txt --vocab kept",
        "topics documents.txt --stop-words kept",
        "export kept",
    ],
)
def test_no_input_is_saved_over(lorank, write, line):
    write("kept", "a,b\n")
    os.link("kept", "alias")
    os.link("kept", ".other.lorank-tmp")
    for output in "./kept", "alias", "other":
        assert "is an input" in lorank.fails(2, line, "-o", output)


def test_a_bad_output_is_refused_before_the_work(lorank):
    assert "cannot write" in lorank.fails(6, "train missing.csv -o nowhere/model")
    assert "directory" in lorank.fails(6, "topics missing.txt -o .")
