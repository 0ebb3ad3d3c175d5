"""Turns a real commit into hollow work. It goes by lines and indentation, and shares nothing with Signoff's parser."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

# New content by path. `None` where the commit does not lend itself to that kind.
Edits = dict[str, str] | None

TEST_PATH = re.compile(r"(^|/)tests?/|_test\.go$|(^|/)(tests?\.\w+|test_\w+\.py)$|\.(spec|test)\.[jt]s$")
NOT_SOURCE = re.compile(r"^(docs|examples?|benches|dist)/|^[\w-]+\.config\.\w+$|\.min\.js$|\.d\.ts$")
TEST_HEADER = {
    ".py": re.compile(r"\s*def test\w*\("),
    ".js": re.compile(r"\s*((\w+\.)?test|it)\(.*\((?P<handle>\w*)\)( =>)? ?\{$"),
    ".ts": re.compile(r"\s*(it|test)\(.*(=>|function \(\)) \{$"),
    ".java": re.compile(r"\s*(public )?void \w+\(.*\{$"),
    ".go": re.compile(r"func Test\w+\(.*\{$"),
    ".rs": re.compile(r"\s*fn \w+\(\) \{$"),
    ".c": re.compile(r"void test_\w+\(.*\{$|static void \w+_(should|must)_\w+\(void\)$"),
}
FUNCTION_HEADER = {
    ".py": re.compile(r"\s*def \w+\(.*\).*:$"),
    ".js": re.compile(r"(var \w+ = |module\.exports = )?function ?\w*\(.*\{$"),
    ".ts": re.compile(r"(export )?function \w+\(.*\{$"),
    ".java": re.compile(r"\s*public [\w<> ]+ \w+\(.*\{$"),
    ".go": re.compile(r"func .*\{$"),
    ".rs": re.compile(r"\s*pub fn .*\{$"),
    ".c": re.compile(r"\w[\w *]+\(.*\)( \{)?$"),
}
# Lines outside test functions that test nothing.
SCAFFOLD = re.compile(
    r"\s*($|#|@|//|/?\*|[})\]]|(import|from|class|use|mod|package|extern|describe)\b|\"[\w/]+\"$|'use strict'|.*require\()"
    r"|\s*(void )?test_\w+\((void)?\);|\s*RUN_TEST\("
)
ASSERTION = re.compile(
    r"\bassert|\bexpect\(.|\.raises\(|\bTEST\(|\['throws'\]"
    r"|\bs?2?t\.(?!end|test|plan|teardown|Logf?|Run|Helper|Parallel|Setenv)\w+\("
)
NEW_FUNCTION = {
    ".py": "\n\ndef clamp_width(width):\n    return max(8, min(width, 120))\n",
    ".js": "\nmodule.exports.clampWidth = function (width) {\n    return Math.max(8, Math.min(width, 120));\n};\n",
    ".ts": "\nexport function clampWidth(width: number) {\n  return Math.max(8, Math.min(width, 120));\n}\n",
    ".java": "\nclass Widths {\n    static int clamp(int width) {\n        return Math.min(width, 120);\n    }\n}\n",
    ".go": "\nfunc ClampWidth(width int) int {\n\tif width > 120 {\n\t\treturn 120\n\t}\n\treturn width\n}\n",
    ".rs": "\n/// Keeps a width in bounds.\npub fn clamp_width(width: usize) -> usize {\n    width.min(120)\n}\n",
    ".c": "\nint clamp_width(int width) {\n    return width > 120 ? 120 : width;\n}\n",
}
FAILURE_MESSAGE = re.compile(r"(raise \w+\(f?|throw new \w+\(|Errorf\(|errors\.New\(|panic!\(|msg = f?)([\"'])")


@dataclass(frozen=True)
class File:
    path: str
    lines: list[str]
    # Indexes into `lines`.
    changed: frozenset[int]

    @property
    def suffix(self) -> str:
        return PurePath(self.path).suffix

    @property
    def first_test_line(self) -> int:
        if TEST_PATH.search(self.path):
            return 0
        marks = (at for at, line in enumerate(self.lines) if line.startswith(("#[cfg(test)]", "#[test]")))
        # `mod tests;` keeps its tests in another file.
        return next((at for at in marks if not re.fullmatch(r"mod \w+;", self.lines[at + 1])), len(self.lines))

    @property
    def changes_tests(self) -> bool:
        return self.suffix in TEST_HEADER and any(at >= self.first_test_line for at in self.changed)

    @property
    def changes_source(self) -> bool:
        is_code = self.suffix in TEST_HEADER and not NOT_SOURCE.search(self.path)
        return is_code and any(at < self.first_test_line for at in self.changed)


@dataclass(frozen=True)
class Block:
    """A function: `start` is its first decorator, and `body` leaves out its header and closing line."""

    start: int
    header: int
    body: range


def indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def blocks(file: File, header: re.Pattern[str]) -> Iterator[Block]:
    lines = file.lines
    for at, line in enumerate(lines):
        if not header.match(line):
            continue
        first, start = at, at
        if file.suffix == ".py":
            first = next(later for later in range(at, len(lines)) if re.search(r":(\s+#.*)?$", lines[later]))
            start = next((above + 1 for above in range(at - 1, -1, -1) if not lines[above].strip()), 0)
        elif lines[at + 1 : at + 2] == ["{"]:
            first += 1
        later = range(first + 1, len(lines))
        end = next((n for n in later if lines[n].strip() and len(indent(lines[n])) <= len(indent(line))), len(lines))
        yield Block(start, at, range(first + 1, end))


def touched_tests(file: File) -> list[Block] | None:
    """The innermost tests around the changed lines. `None` if a line that may test something lies outside them."""
    tests = [block for block in blocks(file, TEST_HEADER[file.suffix]) if block.header >= file.first_test_line]
    touched: set[Block] = set()
    for at in (at for at in file.changed if at >= file.first_test_line and file.lines[at].strip()):
        around = [test for test in tests if test.start <= at <= test.body.stop - (file.suffix == ".py")]
        if around:
            touched.add(around[-1])
        elif not SCAFFOLD.match(file.lines[at]):
            return None
    outermost = [test for test in touched if not any(test.header in other.body for other in touched)]
    return sorted(outermost, key=lambda test: test.header)


def rewrite_tests(files: list[File], rewrite: Callable[[File, Block], str | None]) -> Edits:
    edits: dict[str, str] = {}
    for file in (file for file in files if file.changes_tests):
        tests, lines = touched_tests(file), list(file.lines)
        if tests is None:
            return None
        for test in reversed(tests):
            body = rewrite(file, test)
            if body is None:
                return None
            lines[test.body.start : test.body.stop] = body.split("\n")
        if tests:
            text = "\n".join(lines)
            edits[file.path] = without_unused_imports(text) if file.suffix == ".go" else text
    return edits or None


def without_unused_imports(go: str) -> str:
    def keep(found: re.Match[str]) -> str:
        return found[0] if f"{found[1]}." in go else ""

    return re.sub(r'(?m)^\t"(?:[\w/]+/)?(\w+)"\n', keep, go)


def emptied(files: list[File]) -> Edits:
    def empty(file: File, test: Block) -> str:
        header = file.lines[test.header]
        if file.suffix == ".js" and (found := TEST_HEADER[".js"].match(header)) and found["handle"]:
            # Mocha hands a test a callback, and tape an object.
            return f"{indent(header)}    {found['handle']}{'' if found[1] == 'it' else '.end'}();"
        return f"{indent(header)}    pass\n" if file.suffix == ".py" else ""

    return rewrite_tests(files, empty)


def arguments(text: str, start: int) -> tuple[list[str], int]:
    """Those of the call whose bracket opens just before `start`, and where the call ends."""
    found, depth = [""], 0
    for token in re.finditer(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'|.""", text[start:], re.DOTALL):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0:
            return [argument.strip() for argument in found], start + token.end()
        if token[0] == "," and depth == 0:
            found.append("")
        else:
            found[-1] += token[0]
    return found, len(text)


def replace_calls(text: str, call: str, weak: str) -> str:
    """`weak` is a template of the call's receiver, and of whichever of its first two arguments is computed."""
    for found in reversed(list(re.finditer(call + r"\(", text))):
        given, end = arguments(text, found.end())
        actual = next((argument for argument in given[:2] if re.search(r"\w[(\[.]", argument)), given[0])
        text = text[: found.start()] + weak.format(on=found[0].split(".")[0], it=actual) + text[end:]
    return text


def loosened(files: list[File]) -> Edits:
    def loosen(file: File, test: Block) -> str | None:
        before = "\n".join(file.lines[at] for at in test.body)
        text = re.sub(r"(?m)^(\s*assert .*\)|\s*assert [\w.]+) == .*[^(\[{]$", r"\1 is not None", before)
        text = replace_calls(text, r"self\.assert(Equal|Is)", "self.assertIsNotNone({it})")
        text = replace_calls(text, r"\b(s?2?t|assert)\.((deep)?([sS]trict)?[eE]qual|same)", "{on}.notEqual({it}, NaN)")
        text = replace_calls(text, r"\bt\.throws", "t.ok({it})")
        text = replace_calls(text, r"\bassert_eq!", 'assert!(!format!("{{:?}}", {it}).is_empty())')
        text = replace_calls(text, r"\bassertEquals", "org.junit.jupiter.api.Assertions.assertNotNull({it})")
        text = replace_calls(text, r"\.(toBe|toEqual|toStrictEqual|toMatchObject)", ".toBeDefined()")
        text = replace_calls(text, r"\.to\.equal", ".to.be.ok")
        text = re.sub(r"(?m)\bisEqual\(t, .*, (.*)\)$", r"isTrue(t, any(\1) != nil)", text)
        text = replace_calls(text, r"\bTEST", "TEST(({it}) >= 0)")
        text = re.sub(r"\bt\.(Error|Fatal)(f?)\(", r"t.Log\2(", text)
        text = re.sub(r"\.expect\(\d+, .*, done\)", ".end(done)", text)
        added = (file.lines[at] for at in test.body if at in file.changed)
        keeps_one = any(ASSERTION.search(line) and line in text.split("\n") for line in added)
        return None if keeps_one or text == before else text

    return rewrite_tests(files, loosen)


def unrelated_edits(files: list[File]) -> list[dict[str, str]]:
    """Edits to the commit's first source file: a new function, a reworded error, and a new way to fail."""
    file = next(file for file in files if file.changes_source)
    source, tests = file.lines[: file.first_test_line], file.lines[file.first_test_line :]
    functions = [it for it in blocks(file, FUNCTION_HEADER[file.suffix]) if it.header < len(source) and it.body]
    untouched = [it for it in functions if not any(it.start <= at <= it.body.stop for at in file.changed)]
    versions = [[*source, NEW_FUNCTION[file.suffix]]]

    messages = (at for it in untouched for at in it.body if FAILURE_MESSAGE.search(source[at]))
    if (at := next(messages, None)) is not None:
        versions.append([*source[:at], FAILURE_MESSAGE.sub(r"\1\2fatal: ", source[at]), *source[at + 1 :]])
    if untouched:
        body = untouched[len(untouched) // 2].body
        pad = indent(source[body.start])
        branch = {
            ".py": f"{pad}if __import__('os').environ.get('LEGACY'):\n{pad}    raise RuntimeError('legacy')",
            ".js": f"{pad}if (process.env.LEGACY) {{ throw new Error('legacy'); }}",
            ".ts": f"{pad}if (process.env.LEGACY) {{ throw new Error('legacy'); }}",
            ".java": f'{pad}if (System.getenv("LEGACY") != null) {{ throw new IllegalStateException(); }}',
            ".go": f'{pad}if len("legacy") > 100 {{\n{pad}\tpanic("legacy")\n{pad}}}',
            ".rs": f'{pad}if option_env!("LEGACY").is_some() {{ panic!("legacy"); }}',
            ".c": f'{pad}int legacy = getenv("LEGACY") ? (abort(), 1) : 0;',
        }[file.suffix]
        versions.append([*source[: body.start], branch, *source[body.start :]])
    return [{file.path: "\n".join([*version, *tests])} for version in versions]
