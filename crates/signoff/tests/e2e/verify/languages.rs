//! In each language, a fix, a tested new function and an untested one.

use super::*;

/// `source` is the path, the old text and the new. The untested function starts on `line`.
#[track_caller]
fn check(project: Project, source: [&str; 3], test: [&str; 2], command: &str, line: u32) {
    let project = project.file(source[0], source[1]).git().file(source[0], source[2]).file(test[0], test[1]);
    let proof = expect(&project, &["--check", command], "partial", &[&format!("unnoticed_lines {}:{line}", source[0])]);
    assert!(proof["summary"].haystack().contains("1 of 3 changed parts"), "{proof}");
}

#[test]
fn javascript() {
    let new = "export const total = (n) => (n * (n + 1)) / 2;\nexport function twice(n) {\n  return n * 2;\n}\n\
        export const half = (n) => n / 2;\n";
    let test = "import assert from 'node:assert';\nimport test from 'node:test';\nimport { total, twice } from './calc.mjs';\n\
        test('sums', () => {\n  assert.equal(total(3), 6);\n  assert.equal(twice(4), 8);\n});\n";
    let old = "export const total = (n) => (n * (n - 1)) / 2;\n";
    check(project(), ["calc.mjs", old, new], ["calc.test.mjs", test], "node --test", 5);
}

#[test]
fn c() {
    let old = "int total(int n) {\n    return n * (n - 1) / 2;\n}\n";
    let new =
        old.replace('-', "+") + "int twice(int n) {\n    return n * 2;\n}\nint half(int n) {\n    return n / 2;\n}\n";
    let test = "#include <assert.h>\nint total(int), twice(int);\nint main(void) { assert(total(3) == 6 && twice(4) == 8); }\n";
    check(project(), ["calc.c", old, &new], ["test_calc.c", test], "cc -Werror calc.c test_calc.c -o t && ./t", 7);
}

#[test]
fn rust_with_its_tests_inside_the_source() {
    let old = "pub fn total(n: u32) -> u32 {\n    (0..n).sum()\n}\n";
    let new = old.replace("..", "..=")
        + "pub fn twice(n: u32) -> u32 {\n    n * 2\n}\npub fn half(n: u32) -> u32 {\n    n / 2\n}\n#[cfg(test)]\nmod tests {\n    \
           #[test]\n    fn sums() {\n        assert_eq!((super::total(3), super::twice(4)), (6, 8));\n    }\n}\n";
    check(project(), ["lib.rs", old, &new], ["README.md", "Sums.\n"], &rust_check(), 7);
}

#[test]
fn a_new_rust_module_is_judged_by_the_tests_inside_it() {
    let old = "#[test]\nfn runs() {}\n";
    let module =
        |test: &str| format!("pub fn twice(n: u32) -> u32 {{\n    n * 2\n}}\n#[test]\nfn doubles() {{\n{test}}}\n");
    let project = project().file("lib.rs", old).git().file("lib.rs", format!("pub mod sums;\n{old}"));
    let project = project.file("sums.rs", module("    assert_eq!(twice(4), 8);\n"));
    expect(&project, &["--check", &rust_check()], "proven", &[]);
    let project = project.file("sums.rs", module(""));
    expect(&project, &["--check", &rust_check()], "unproven", &["passes_without_change", "unnoticed_lines"]);
}

#[test]
fn rust_with_a_doc_comment_between_changed_lines_builds_as_it_was() {
    let old = "/// Sums.\npub fn total(n: u32) -> u32\n{\n    (0..n).sum()\n}\n";
    let new = "fn end(n: u32) -> u32 { n }\n/// Sums.\npub fn total(m: u32) -> u32\n{\n    (0..end(m)).sum()\n}\n";
    let test = "#[test]\nfn sums() {\n    assert_eq!(total(3), 3);\n}\n";
    let project = project().file("lib.rs", format!("{old}{test}")).git().file("lib.rs", format!("{new}{test}"));
    expect(&project, &["--check", &rust_check()], "unproven", &["passes_without_change"]);
}

#[test]
fn renaming_a_constant_proves_nothing_although_the_tests_need_the_new_name() {
    let source = |name: &str| {
        format!(
            "pub enum Mode {{\n    Strict,\n    {name},\n}}\npub fn is_lax(mode: Mode) -> bool {{\n    \
             matches!(mode, Mode::{name})\n}}\n#[test]\nfn lax() {{\n    assert!(is_lax(Mode::{name}));\n}}\n"
        )
    };
    let project = project().file("lib.rs", source("Loose")).git().file("lib.rs", source("Lax"));
    expect(&project, &["--check", &rust_check()], "unproven", &["not_tried"]);
}

/// By the compiler itself, since rustup's stand-in for it needs the real home folder.
fn rust_check() -> String {
    let sysroot = std::process::Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    format!("'{}/bin/rustc' --test lib.rs -o t && ./t", String::from_utf8(sysroot).unwrap().trim())
}

#[test]
fn cpp() {
    let old = "struct Calc {\n    int total(int n) const {\n        return n * (n - 1) / 2;\n    }\n};\n";
    let new = old.replace('-', "+")
        + "template <class T> T twice(T n) {\n    return n * 2;\n}\ninline int half(int n) {\n    return n / 2;\n}\n";
    let test =
        "#include <cassert>\n#include \"calc.hpp\"\nint main() { assert(Calc().total(3) == 6 && twice(4) == 8); }\n";
    if has_program("c++") {
        check(project(), ["calc.hpp", old, &new], ["calc_test.cpp", test], "c++ -Werror calc_test.cpp -o t && ./t", 9);
    }
}

#[test]
fn typescript() {
    let old = "export function total(n: number): number {\n  return (n * (n - 1)) / 2;\n}\n";
    let new = old.replace('-', "+")
        + "export const twice = (n: number): number => n * 2;\nexport function half(n: number): number {\n  return n / 2;\n}\n";
    let test = "import { total, twice } from './calc';\nconst assert = (holds: boolean) => {\n  if (!holds) throw new Error();\n};\n\
        assert(total(3) === 6 && twice(4) === 8);\n";
    let tsc = concat!(env!("CARGO_MANIFEST_DIR"), "/../../node_modules/.bin/tsc");
    let options = "--strict --allowUnreachableCode false --lib es5 --module commonjs --outDir out";
    if has_program(tsc) {
        let command = format!("'{tsc}' {options} calc.test.ts && node out/calc.test.js");
        check(project(), ["calc.ts", old, &new], ["calc.test.ts", test], &command, 5);
    }
}

#[test]
fn java() {
    let class = |body: &str| format!("class Calc {{\n{body}}}\n");
    let old = "    static int total(int n) {\n        return n * (n - 1) / 2;\n    }\n";
    let new = old.replace('-', "+")
        + "    static int twice(int n) {\n        return n * 2;\n    }\n    static Integer half(int n) {\n        return n / 2;\n    }\n";
    let test = "class CalcTest {\n    public static void main(String[] args) {\n        \
        assert Calc.total(3) == 6 && Calc.twice(4) == 8;\n    }\n}\n";
    if has_program("javac") {
        let command = "javac -d out *.java && java -ea -cp out CalcTest";
        check(project(), ["Calc.java", &class(old), &class(&new)], ["CalcTest.java", test], command, 8);
    }
}

#[test]
fn go() {
    let old = "package calc\n\nfunc Total(n int) int {\n\treturn n * (n - 1) / 2\n}\n";
    // Without the fix its import is not used, and Go refuses that.
    let new = "package calc\n\nimport \"math\"\n\nfunc Total(n int) int {\n\treturn n * int(math.Abs(float64(n+1))) / 2\n}\n\n\
        func Twice(n int) (int, error) {\n\treturn n * 2, nil\n}\n\nfunc Half(n int) int {\n\treturn n / 2\n}\n";
    let test = "package calc\n\nimport \"testing\"\n\nfunc TestSums(t *testing.T) {\n\t\
        if twice, _ := Twice(4); Total(3) != 6 || twice != 8 {\n\t\tt.Fatal(twice)\n\t}\n}\n";
    if has_program("go") {
        let project = project().file("go.mod", "module calc\n\ngo 1.18\n");
        check(project, ["calc.go", old, new], ["calc_test.go", test], "go test ./...", 13);
    }
}

/// Building Signoff needs none of these compilers, so a machine may lack them.
fn has_program(name: &str) -> bool {
    let is_there = !project().sh(&format!("command -v '{name}' || true")).is_empty();
    if !is_there {
        announce(&format!("SKIPPED {}: it needs {name}", std::thread::current().name().unwrap_or_default()));
    }
    is_there
}

#[test]
fn a_language_without_a_parser_gets_hunks_alone() {
    let script = |sum: &str, word: &str| {
        format!("total() {{\n  echo $(($1 * ($1 {sum} 1) / 2))\n}}\ngreet() {{\n  echo {word}\n}}\n")
    };
    let project = project()
        .file("calc.sh", script("-", "hello"))
        .git()
        .file("calc.sh", format!("# Sums.\n{}", script("+", "hi")));
    let check = ". ./calc.sh && test \"$(total 3)\" = 6";
    expect(&project, &["--check", check], "partial", &["unnoticed_lines calc.sh:6"]);
}
