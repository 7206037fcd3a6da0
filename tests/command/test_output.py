"""What the command prints and saves."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from conftest import compile_c

VERBS = [
    "topics",
    "information",
    "infer",
    "train",
    "recommend",
    "similar",
    "evaluate",
    "cocluster",
    "info",
    "export",
]
VERSION_PLACE = 16  # In an image: docs/format.md.


@pytest.mark.parametrize("verb", VERBS)
def test_help(lorank, verb):
    assert verb in lorank.text("--help")
    text = lorank.text(verb + " --help")
    assert "--json" in text
    assert f"lorank {verb} " in text.split("Examples:")[1]


def test_version(lorank):
    assert lorank.text("--version").split() == ["lorank", lorank("info")["version"]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "verb"),
        ("trian", "trian"),
        ("train", "FILE"),
        ("train interactions.csv", "-o MODEL"),
        ("train interactions.csv -o m --rank 0", "from 1"),
        ("train interactions.csv -o m --seed -1", "from 0"),
        ("train interactions.csv -o m --step-size nan", "nan"),
        ("train interactions.csv -o m --loss als", "bpr|climf"),
        ("train interactions.csv -o m --graph g --features f", "cannot be used"),
        ("train interactions.csv --hold-out 20", "fraction"),
        ("recommend m", "--user"),
        ("export m -o m.h --items-only --keep-users", "cannot be used"),
        ("export m -o m.h --name a*/", "identifier"),
    ],
)
def test_usage_errors(lorank, line, cause):
    assert cause in lorank.fails(2, line)


def on_terminal(lorank, line):
    """Everything that the command shows there."""
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([lorank.program, *line.split()], stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux ends a terminal with an error.
            while part := os.read(ours, 4096):
                shown += part
    os.close(ours)
    return shown.decode()


def test_only_a_terminal_gets_a_progress_bar_and_aligned_columns(lorank):
    line = "train interactions.csv --hold-out 0.2"
    shown = on_terminal(lorank, line)
    assert "\rtraining [" in shown
    assert "\nmodel              0." in shown
    done = lorank.run(line)
    assert b"\r" not in done.stderr
    assert b"\nmodel\t0." in done.stdout
    assert "training" not in on_terminal(lorank, line + " --quiet")


HOSTILE = ["=1+1", "*/", "@SUM(A1)", "-2+3", '"=2"', "a\tb\nc", "\x1b[2J", "\x9b2J", "\u202eabc"]


def test_ids_and_labels_stay_text(lorank, write):
    quoted = ['"' + text.replace('"', '""') + '"' for text in HOSTILE]
    pairs = zip(quoted, quoted[1:] + quoted[:1], strict=True)
    write("data", "user,item\n" + "".join(f"{a},{a}\n{a},{b}\n" for a, b in pairs))
    write("labels", "id,label\n" + "".join(f"{text},{text}\n" for text in quoted))
    lorank("train data --labels labels -o model")
    lorank("topics data -k 2 -o topics")
    items = lorank("recommend model --keep-seen --user =1+1")["items"]
    assert {item["id"] for item in items} == {item["label"] for item in items} == set(HOSTILE)

    for line in [
        "recommend model --all-users",
        "recommend model --items =1+1",
        "similar model */",
        "topics data -k 2",
        "infer topics data",
        "cocluster data -k 2 --labels labels",
        "cocluster data -k 2 --memberships",
        "info --data data",
    ]:
        text = lorank.text(line)
        cells = text.replace("\n", "\t").split("\t")
        assert all(cell.isprintable() for cell in cells)
        assert not [cell for cell in cells if cell.startswith(("=", "@", '"', "-2+"))]
        assert len({row.count("\t") for row in text.split("\n\n")[0].splitlines()}) == 1
        assert lorank.text(line, "--json").strip().isprintable()
        assert "\x1b[2J" not in on_terminal(lorank, line)
    assert lorank.fails(4, "recommend model --user", "\x1b[2J\x9b!").isprintable()
    write("data", "user,item,\x1b[2J\nu1,i1,x\n")
    assert "\\x1b[2J" in lorank.fails(3, "train data -o m --value-column other")


def test_export(lorank, shop):
    whole = lorank("info shop")
    lorank("export shop --int8 --items-only --no-labels -o small")
    small = lorank("info small")
    assert (whole["precision"], whole["users"], whole["labels"]) == ("float32", 120, True)
    assert (small["precision"], small["users"], small["labels"]) == ("int8", 0, False)
    assert small["id"] == whole["id"]
    line = " --items tent,tarp -n 8"
    assert set(lorank.ids("small" + line)) == set(lorank.ids("shop" + line))
    assert "--items" in lorank.fails(4, "recommend small --user u1")


@pytest.mark.parametrize("name", ["model.h", "model.c"])
def test_a_c_array_compiles_to_the_image(lorank, write, name):
    write("data", 'user,item\nu1,*/\nu1,"""??/"\nu2,tea\n')
    lorank("train data -k 3 -o model")
    lorank(f"export model --c-array --keep-users --name shop -o {name}")
    write(
        "main.c",
        f"""#include <stdint.h>
        #include <stdio.h>
        #include "{name}"
        int main(void) {{
          fwrite(shop, 1, SHOP_SIZE, stdout);
          return (uintptr_t)shop % 16 || SHOP_RANK != 3 || SHOP_ITEMS != 3 || SHOP_USERS != 2;
        }}
        """,
    )
    compile_c("-std=c99", "-pedantic", "-Wall", "-Werror", "main.c")
    assert subprocess.check_output(["./a.out"]) == Path("model").read_bytes()


@pytest.mark.parametrize("source", ["model.c", "model.cpp"])
@pytest.mark.parametrize("program", ["main.c", "main.cpp"])
def test_a_header_and_a_source_link_from_c_and_cpp(lorank, shop, write, source, program):
    lorank(f"export shop --c-array --keep-users --name shop -o {source}")
    write("other.c", '#include "model.h"\nconst unsigned char* other(void) { return shop; }\n')
    main = "int main(void) { return fwrite(shop, 1, SHOP_SIZE, stdout) != SHOP_SIZE; }\n"
    write(program, '#include <stdio.h>\n#include "model.h"\n' + main)
    compile_c("-pedantic", "-Wall", "-Wextra", "-Werror", program, "other.c", source)
    assert subprocess.check_output(["./a.out"]) == shop.read_bytes()


def test_a_header_replaces_only_an_earlier_export(lorank, shop, write):
    for _ in range(2):
        lorank("export shop --c-array -o model.c")
    write("model.h", "int mine;\n")
    assert "model.h" in lorank.fails(2, "export shop --c-array -o model.c")
    assert Path("model.h").read_text() == "int mine;\n"


def test_a_c_array_holds_nothing_of_the_users(lorank, write):
    write("data", "user,item\nsecret-one,tea\nsecret-two,tea\nsecret-two,jam\n")
    lorank("train data -o model")
    assert lorank("export model --c-array -o model.h")["users"] == 0
    lorank("export model --items-only -o small")
    image = bytes.fromhex("".join(re.findall(r"0x(\w\w),", Path("model.h").read_text())))
    assert image == Path("small").read_bytes()
    assert b"secret" not in image
    assert b"secret" in Path("model").read_bytes()
    assert lorank("info small")["seen"] == 0
    assert lorank("export model --int8 -o server")["users"] == 2


def test_a_damaged_model_is_refused(lorank, shop, write):
    image = shop.read_bytes()
    for place in [*range(0, 64, 7), *range(64, len(image), len(image) // 10), len(image) - 1]:
        write("bad", image[:place])
        assert lorank.fails(3, "recommend bad --user u1").startswith("lorank: bad: ")
        write("bad", image[:place] + bytes([image[place] ^ 1]) + image[place + 1 :])
        assert lorank.fails(3, "recommend bad --user u1").startswith("lorank: bad: ")
    assert "No such file" in lorank.fails(3, "info missing")
    assert "regular file" in lorank.fails(3, "info .")


def test_a_newer_format_names_both_versions(lorank, shop, write):
    image = shop.read_bytes()
    write("newer", image[:VERSION_PLACE] + b"\x4d" + image[VERSION_PLACE + 1 :])
    message = lorank.fails(3, "info newer")
    assert "77" in message
    assert str(lorank("info")["format_version"]) in message


def test_a_result_that_cannot_be_written(lorank):
    with Path("items.csv").open() as read_only:
        assert "cannot write" in lorank.fails(6, "info", stdout=read_only)
