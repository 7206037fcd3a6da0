"""Each example program gives the command's list. The two variables name build folders."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["LORANK_BUILD"])
MODULE = Path(os.environ["LORANK_WASM_BUILD"], "examples/lorank.wasm")
CLASSES = f"/usr/share/java/jna.jar:{BUILD}/examples"
PROGRAMS = {
    "c": [BUILD / "examples/recommend_c"],
    "cpp": [BUILD / "examples/recommend_cpp"],
    "rust": [BUILD / "examples/recommend_rust"],
    "go": [BUILD / "examples/recommend_go"],
    "java": ["java", "-cp", CLASSES, f"-Djna.library.path={BUILD}/lib", "Recommend"],
    "wasm": ["node", ROOT / "examples/recommend.mjs", MODULE],
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.lorank"
    sample = ROOT / "tools/sample/interactions.csv"
    subprocess.run([BUILD / "tools/lorank", "train", sample, "-o", path], check=True)
    return path


def check_list(name, model, arguments, options):
    command = [BUILD / "tools/lorank", "recommend", model, *options, "-n", "5", "--json"]
    expected = json.loads(subprocess.check_output(command))["items"]
    lines = subprocess.check_output([*PROGRAMS[name], model, *arguments], text=True).splitlines()
    ids, scores = zip(*(line.split("\t") for line in lines), strict=True)
    assert list(ids) == [item["id"] for item in expected]
    assert list(map(float, scores)) == pytest.approx([item["score"] for item in expected], abs=1e-4)


def refusal(name, *arguments):
    result = subprocess.run([*PROGRAMS[name], *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_gives_the_list_of_the_command(name, model):
    check_list(name, model, ["u1"], ["--user", "u1"])


@pytest.mark.parametrize("name", [name for name in PROGRAMS if name != "cpp"])
def test_clicks_count_through_the_front_door(name, model):
    check_list(name, model, ["u1", "stove", "tent"], ["--user", "u1", "--items", "stove,tent"])
    check_list(name, model, ["visitor", "stove", "tent"], ["--items", "stove,tent"])


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_explains_a_model_that_is_cut_short(name, model, tmp_path):
    (tmp_path / "cut").write_bytes(model.read_bytes()[:1000])
    assert "cut short" in refusal(name, tmp_path / "cut", "u1")


def test_the_wrapper_explains_an_unknown_user(model):
    assert " id" in refusal("cpp", model, "nobody")
