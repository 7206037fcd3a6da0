"""Writes the C source of lorank._abi from the public headers, so that no layout is copied by hand.

Usage: write_binding.py OUTPUT HEADER...
"""

import re
import sys
from pathlib import Path

import cffi

# cffi calls a macro with arguments as it would a function.
MACROS = """
static const uint32_t LORANK_MAX_ROWS;
static const uint32_t LORANK_MAX_ENTRIES;
static const uint32_t LORANK_MAX_OVERLAY_ROWS;
static const uint64_t LORANK_ONE_PASS;
uint64_t LORANK_SERVING_SCRATCH(uint64_t rank);
uint64_t LORANK_PROFILE_SIZE(uint64_t rank, uint64_t capacity);
"""


def declarations(header: Path) -> str:
    """A header without its preprocessor lines, which cffi does not read."""
    text = header.read_text(encoding="utf-8").replace("\\\n", "")
    text = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    return re.sub(r"^#.*|LORANK_API", "", text, flags=re.MULTILINE)


def main() -> None:
    output, *headers = map(Path, sys.argv[1:])
    builder = cffi.FFI()
    builder.cdef("".join(map(declarations, headers)) + MACROS)
    builder.set_source("lorank._abi", "".join(f'#include "{path.name}"\n' for path in headers))
    builder.emit_c_code(str(output))


if __name__ == "__main__":
    main()
