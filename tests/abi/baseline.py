"""Prints the ABI that the headers declare: functions, constants, and layouts on a 64-bit target.

CI compares this with baseline.txt. Lines may be added there. Changing or removing one breaks the
programs that were built against it.
"""

import re
import subprocess
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"


def members(body: str) -> list[tuple[str, str]]:
    """The name and the declaration of each member of a struct."""
    declarations = [" ".join(part.split()) for part in body.split(";")[:-1]]
    return [(re.findall(r"(\w+)(?:\)|\[|$)", text)[0], text) for text in declarations]


def facts(header: str) -> list[tuple[str, str]]:
    """Each fact's name, and the C expression that gives its number."""
    constants = re.findall(r"(LORANK_\w+) =", header)
    for name, parameters in re.findall(r"#define (LORANK_\w+)(\([^)]*\))? +[^\s_L]", header):
        constants.append(name + re.sub(r"\w+", "20", parameters))
    found = [(constant, constant) for constant in constants]
    for name, body in re.findall(r"struct (\w+) \{(.*?)\}", header, re.DOTALL):
        found.append((f"sizeof({name})", f"sizeof({name})"))
        found += [(f"{name}: {text} at", f"offsetof({name}, {key})") for key, text in members(body)]
    return found


def main() -> None:
    header = "".join(path.read_text() for path in sorted(INCLUDE.glob("*.h")))
    header = re.sub(r"/\*.*?\*/|\\\n", "", header, flags=re.DOTALL)
    source = "#include <stddef.h>\n#include <stdio.h>\n#include <lorank_threads.h>\nint main() {"
    for name, value in facts(header):
        source += f'printf("{name} %.20g\\n", (double)({value}));'
    with tempfile.TemporaryDirectory() as folder:
        command = ["gcc", f"-I{INCLUDE}", "-aux-info", "functions", "-xc", "-"]
        subprocess.run(command, input=source + "}", text=True, cwd=folder, check=True)
        functions = Path(folder, "functions").read_text()
        print(*re.findall(r"extern (\w+ lorank_.*);", functions), sep="\n", flush=True)
        subprocess.run([Path(folder, "a.out")], check=True)


if __name__ == "__main__":
    main()
