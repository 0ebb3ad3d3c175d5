"""Traces the functions that a session runs, and prints the linker script that puts them side by side."""

import re
import shlex
import subprocess
import sys
import tempfile
from bisect import bisect_left
from collections import Counter
from itertools import accumulate
from pathlib import Path

import repositories
from compare import SCRATCH_PARENT
from trial import Trial

STEPS = 5
# A name is cut short as far as that brings in no more than this much code that did not run.
MOST_COLD_BYTES = 4_000
# Valgrind cannot follow a command into the sandbox, and the standard library's names change with each compiler.
WHOLE = ("_ZN15signoff_sandbox", "_ZN15signoff_process", "_R")
SCRIPT = """/* Made by scripts/hot-code. A function that is missing here only costs some memory. */
SECTIONS {{
  .text.hot : {{
    *(.text.unlikely.*)
    *({patterns})
  }}
}} INSERT BEFORE .text;"""


def traced_symbols(binary: Path) -> set[str]:
    with tempfile.TemporaryDirectory(prefix="signoff-hot-", dir=SCRATCH_PARENT) as scratch:
        repository, wrapper = Path(scratch, "repository"), Path(scratch, "traced")
        repositories.make_small(repository, STEPS)
        valgrind = ["valgrind", "--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
        command = shlex.join([*valgrind, f"--callgrind-out-file={scratch}/trace.%p", str(binary)])
        wrapper.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        wrapper.chmod(0o700)
        # The first launch sets up a home, and the second finds one.
        for _ in range(2):
            Trial("signoff", str(wrapper), "read", STEPS, str(repository), scratch).run()
        traces = (trace.read_text(errors="replace") for trace in Path(scratch).glob("trace.*"))
        return {name for trace in traces for name in re.findall(r"(?m)^c?fn=([\w$.]+)", trace)}


def stem(symbol: str) -> str:
    """Without the hashes and numbers that differ from build to build."""
    return re.sub(r"17h[0-9a-f]{16}E.*|\.\d+$", "", symbol)


def sizes_by_stem(binary: Path) -> Counter[str]:
    sizes: Counter[str] = Counter()
    listed = subprocess.run(["nm", "--print-size", str(binary)], check=True, capture_output=True, text=True).stdout
    for size, symbol in re.findall(r"(?m)^\w+ (\w+) [tTW] (\S+)$", listed):
        sizes[stem(symbol)] += int(size, 16)
    return sizes


def hot_prefixes(binary: Path) -> list[str]:
    sizes = sizes_by_stem(binary)
    hot = {stem(symbol) for symbol in traced_symbols(binary)} & sizes.keys()
    cold = sorted(sizes.keys() - hot)
    bytes_before = list(accumulate((sizes[symbol] for symbol in cold), initial=0))

    def shortest_prefix(symbol: str) -> str:
        for prefix in (symbol[:length] for length in range(1, len(symbol))):
            first, end = bisect_left(cold, prefix), bisect_left(cold, prefix + "~")
            if bytes_before[end] - bytes_before[first] <= MOST_COLD_BYTES:
                return prefix
        return symbol

    return sorted({*WHOLE, *(shortest_prefix(symbol) for symbol in hot if not symbol.startswith(WHOLE))})


if __name__ == "__main__":
    found = hot_prefixes(Path(sys.argv[1]).resolve())
    print(SCRIPT.format(patterns="".join(f"\n      .text.{pattern}*" for pattern in found) + "\n    "))
