"""What the built library promises an embedder. LORANK_BUILD names the build folder."""

import graphlib
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ARCHIVE = Path(os.environ["LORANK_BUILD"], "lib/liblorank.a")
SHARED = ARCHIVE.with_suffix(".so")
LAYERS = [
    "core",
    "simd",
    "kernels",
    "model",
    "log",
    "search",
    "counts",
    "evaluation",
    "graph",
    "cocluster",
    "plsa",
    "ranker",
    "recommender",
]
ALLOWED_IMPORTS = [
    r"mem(cpy|move|set|cmp)|bcmp",
    r"(exp|log|log2|pow|sqrt|ceil|floor|round|lrint)f?",
    r"__cpu_(model|features2|indicator_init)|getauxval",  # What the CPU supports.
    r"__stack_chk_\w+|__mem\w+_chk|_GLOBAL_OFFSET_TABLE_",  # What a distribution's compiler adds.
]


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True)


def symbols(*arguments):
    return set(run("nm", "--format=just-symbols", *arguments).stdout.split())


def test_a_c99_program_trains_and_serves_both_models_with_no_heap(tmp_path):
    sources = [ROOT / "examples/firmware" / name for name in ("train.c", "host.c")]
    program = tmp_path / "train"
    flags = ["-std=c99", "-pedantic-errors", f"-I{ROOT}/include"]
    run("cc", *flags, *sources, ARCHIVE, "-lm", "-o", program)
    result = run("valgrind", "--error-exitcode=1", program)
    assert result.stdout == "plsa_hits 10\nbpr_hits 10\n"
    assert "total heap usage: 0 allocs" in result.stderr


def test_a_program_that_never_learns_links_no_trainer(tmp_path):
    program = tmp_path / "recommend"
    run("cc", f"-I{ROOT}/include", ROOT / "examples/recommend.c", ARCHIVE, "-lm", "-o", program)
    linked = " ".join(symbols("--defined-only", program))
    assert "lorank_recommender_top" in linked
    assert re.findall("(?i)ranker|pairwise|plsa|log_view", linked) == []


def test_the_archive_imports_only_what_is_allowed():
    imports = symbols("--undefined-only", ARCHIVE) - symbols("--defined-only", ARCHIVE)
    assert "memset" in imports
    assert [name for name in imports if not re.fullmatch("|".join(ALLOWED_IMPORTS), name)] == []


def test_there_is_no_writable_global_or_static_constructor():
    sections = re.findall(r"^(\.\S+) +[1-9]", run("size", "-A", ARCHIVE).stdout, re.MULTILINE)
    assert any(name.startswith(".text") for name in sections)
    forbidden = r"\.(data(?!\.rel\.ro)|bss|tdata|tbss|init_array|ctors|gcc_except_table)"
    assert [name for name in sections if re.match(forbidden, name)] == []


def test_exactly_the_header_is_exported_and_it_is_small():
    header = (ROOT / "include/lorank.h").read_text()
    declared = set(re.findall(r"^LORANK_API [\w *]+ (\w+)\(", header, re.MULTILINE))
    assert symbols("--dynamic", "--defined-only", SHARED) == declared
    assert len(declared) <= 66


def test_no_function_calls_itself_directly_or_through_others():
    listing = run("objdump", "--disassemble", "--no-show-raw-insn", SHARED).stdout
    calls = {}
    for address, body in re.findall(r"^0*(\w+) <.*>:\n((?:.+\n)*)", listing, re.MULTILINE):
        tail_calls = set(re.findall(r"\t(?:jmp|b)\s+(\w+) <[^+]+>", body)) - {address}
        calls[address] = tail_calls | set(re.findall(r"\t(?:callq?|bl)\s+(\w+) <[^+]+>", body))
    assert any(calls.values())
    graphlib.TopologicalSorter(calls).prepare()  # Raises on a cycle.


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_earlier_ones(layer):
    source = "".join(path.read_text() for path in (ROOT / "lib" / layer).iterdir())
    included = set(re.findall(r'#include "([^"/]+)/', source))
    assert included and included <= set(LAYERS[: LAYERS.index(layer) + 1])
