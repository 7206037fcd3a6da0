#!/usr/bin/env python3
"""Prints unicode_tables.inc from this Python's Unicode database.

Models are trained and served by these tables, so a character that they know must keep its meaning.
"""

import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

# As in unicode.hpp. A mark's kind is MARK plus the rank of its combining class.
OTHER, SPACE, FORMAT, SELECTOR, JOINER, DIGIT, IDEOGRAPH, LETTER, UNSPACED, MARK = range(10)
UNSPACED_SCRIPTS = ("THAI ", "LAO ", "KHMER ", "MYANMAR ")

ASSIGNED = [chr(c) for c in range(sys.maxunicode + 1) if unicodedata.category(chr(c)) != "Cn"]
CLASSES = sorted({unicodedata.combining(character) for character in ASSIGNED})


def kind_of(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    rules = {
        IDEOGRAPH: "\u3400" <= character <= "\u9fff" or "\U00020000" <= character <= "\U0003ffff",
        SPACE: character.isspace() or character == "\u200b",
        JOINER: character in "\u200c\u200d",
        FORMAT: category == "Cf",
        SELECTOR: "VARIATION SELECTOR" in name,
        DIGIT: category == "Nd",
        UNSPACED: category[0] == "L" and name.startswith(UNSPACED_SCRIPTS),
        LETTER: category[0] == "L",
        MARK + CLASSES.index(unicodedata.combining(character)): category[0] == "M",
    }
    return next((kind for kind, holds in rules.items() if holds), OTHER)


def kind_runs() -> Iterator[str]:
    """An unassigned character joins the run before it, which nearly halves the table."""
    last = None
    for character in ASSIGNED:
        kind = kind_of(character)
        if kind != last:
            yield f"0x{ord(character) << 8 | kind:X}"
        last = kind


def case_runs() -> Iterator[str]:
    runs: list[list[int]] = []
    for character in ASSIGNED:
        code, shift = ord(character), ord(character.lower()[0]) - ord(character)
        if shift == 0:
            continue
        first, span, stride, last_shift = runs[-1] if runs else (0, 0, 0, 0)
        step = code - first - span
        if shift == last_shift and (step == stride or (span == 0 and step == 2)):
            runs[-1] = [first, code - first, step, shift]
        else:
            runs.append([code, 0, 1, shift])
    return (f"{{0x{first:X},{span},{stride},{shift}}}" for first, span, stride, shift in runs)


def compositions(standard: bool) -> Iterator[tuple[int, int, int]]:
    """Those that NFC makes, or else those that it only takes apart."""
    for character in ASSIGNED:
        parts = unicodedata.decomposition(character).split()
        wanted = (unicodedata.normalize("NFC", character) == character) == standard
        is_canonical = parts and not parts[0].startswith("<")
        is_ideograph = "\uf900" <= character <= "\ufaff"
        if wanted and is_canonical and character <= "\uffff" and not is_ideograph:
            base, mark = (int(part, 16) for part in [*parts, "0"][:2])
            yield ord(character), base, mark


def spell(entries: Iterable[tuple[int, int, int]]) -> Iterator[str]:
    return ("{" + ",".join(f"0x{code:X}" for code in entry) + "}" for entry in entries)


STANDARD = list(compositions(standard=True))
BY_PARTS = sorted(range(len(STANDARD)), key=lambda place: STANDARD[place][1:])

print(f"// Written by write_tables.py from version {unicodedata.unidata_version} of the Unicode")
print("// Character Database, copyright Unicode, Inc. Its terms are in UNICODE-LICENSE.")
print("// clang-format off")
for declaration, entries in {
    "uint32_t kind_runs": kind_runs(),
    "CaseRun case_runs": case_runs(),
    "Composition compositions": spell(STANDARD),
    "uint16_t by_parts": map(str, BY_PARTS),
    "Composition exclusions": spell(compositions(standard=False)),
}.items():
    print(f"\nconstexpr {declaration}[] = {{")
    print(textwrap.fill(", ".join(entries), 100, initial_indent="  ", subsequent_indent="  "))
    print("};")
