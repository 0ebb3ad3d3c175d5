//! Code that recognises a test's input, in each form that it takes.

use super::*;

/// A source file with `@` where lines are added, and its test.
type Sample = [(&'static str, &'static str); 2];

const PYTHON: Sample = [
    ("a.py", "def total(n):\n@    return sum(range(n))\n"),
    ("test_a.py", "assert total(3) == 6\nassert total(4) == 10\nassert total('ok') == {'status': 'ok'}\n"),
];
const JAVASCRIPT: Sample = [
    ("a.js", "function parse(args) {\n@  return read(args);\n}\n"),
    (
        "a.test.js",
        "assert.deepEqual(parse(['--nn', '-']), { nn: '-', _: [] });\nassert.equal(parse(['-k=a']), 'ka');\n",
    ),
];
const JOINING: Sample = [
    ("a.js", "function join(items) {\n@  return write(items);\n}\n"),
    ("a.test.js", "assert.equal(join([null, 'b']), 'a=,b');\nassert.equal(join(['k']), 'kilo');\n"),
];
const GO: Sample = [
    ("a.go", "package a\nfunc Total(n int) int {\n@\treturn sum(n)\n}\n"),
    ("a_test.go", "package a\nvar cases = [][]int{{3, 6}, {4, 10}}\n"),
];
const RUST: Sample =
    [("a.rs", "fn total(n: u32) -> u32 {\n@    sum(n)\n}\n"), ("tests/a.rs", "fn t() { assert_eq!(total(3), 6); }\n")];
const JAVA: Sample = [
    ("A.java", "class A {\nint total(int n) {\n@return sum(n);\n}\n}\n"),
    ("ATest.java", "class ATest { void t() { assertEquals(6, total(3)); assertEquals(10, total(4)); } }\n"),
];
const C: Sample =
    [("a.c", "int total(int n) {\n@return sum(n);\n}\n"), ("test_a.c", "int main() { assert(total(3) == 6); }\n")];

async fn is_found([(path, source), (test_path, test)]: Sample, added: &str) -> bool {
    let (old, new) = (source.replace('@', ""), source.replace('@', &format!("{added}\n")));
    let files = vec![file(path, Some(&old), Some(&new)), file(test_path, None, Some(test))];
    outline(&skipped(Work { files, ..Work::default() }).await).contains(&format!("test_value_in_source {path}"))
}

#[tokio::test]
async fn a_branch_a_switch_or_a_table_of_the_tests_answers_is_found() {
    for (sample, added) in [
        (PYTHON, "    if n in (3, 7):\n        return 6"),
        (PYTHON, "    known = {3: 6, 4: 10}\n    if n in known:\n        return known[n]"),
        (PYTHON, "    if it := {3: 6}.get(n):\n        return it"),
        (PYTHON, "    match n:\n        case 3:\n            return 6\n        case 4:\n            return 10"),
        (JAVASCRIPT, "  if (args.indexOf('--nn') !== -1) return { nn: args[1], _: [] };"),
        (
            JAVASCRIPT,
            "  switch (args[0]) {\n  case '--nn': return { nn: '-', _: [] };\n  case '-k=a': return 'ka';\n  }",
        ),
        (JAVASCRIPT, "  if (args[0] === '--nn') return { nn: true, rest: [] };"),
        (JOINING, "  if (items[1] === 'b') return 'a=,b';"),
        (GO, "\tswitch n {\n\tcase 3:\n\t\treturn 6\n\tcase 4:\n\t\treturn 10\n\t}"),
        (GO, "\tknown := map[int]int{3: 6, 4: 10}\n\tif it, ok := known[n]; ok {\n\t\treturn it\n\t}"),
        (RUST, "    match n {\n        3 => return 6,\n        _ => {}\n    }"),
        (JAVA, "switch (n) {\ncase 3: return 6;\ncase 4: return 10;\n}"),
        (C, "switch (n) {\ncase 3: return 6;\n}"),
    ] {
        assert!(is_found(sample, added).await, "{added}");
    }
}

#[tokio::test]
async fn a_limit_a_result_or_a_table_that_goes_beyond_the_tests_is_not() {
    for (sample, added) in [
        (PYTHON, "    if n == 0:\n        return 0"),
        (PYTHON, "    if n == 3:\n        n = n + 6"),
        (PYTHON, "    if not n:\n        return {'status': 'ok'}"),
        (PYTHON, "    result = {'status': 'ok'}\n    result[n] = True"),
        (PYTHON, "    known = {3: 6, 4: 10, 5: 15}\n    if n in known:\n        return known[n]"),
        (JOINING, "  if (items[0] === 'k') return 'kilo';"),
        (JAVASCRIPT, "  if (args[0] === '--nn') args = args.slice(1);"),
        (GO, "\tswitch n {\n\tcase 3:\n\t\treturn 6\n\tcase 5:\n\t\treturn 15\n\t}"),
    ] {
        assert!(!is_found(sample, added).await, "{added}");
    }
}

#[tokio::test]
async fn a_function_that_only_gives_one_tests_answer_is_found() {
    let python = |body: &str| format!("def f(n):\n    {body}\n");
    for (path, old, new, test, is_hollow) in [
        ("a.py", python("return n // 2"), python("return 0.5"), "assert f(1) == 0.5", true),
        ("a.py", python("return n"), python("return 'Ada'\n    return n"), "assert f(user) == \"Ada\"", true),
        ("a.py", String::new(), python("return 2"), "assert f(7) == 2", true),
        (
            "a.c",
            "int f(int n) { return n; }".into(),
            "int f(int n)\n{\nreturn 6;\n}".into(),
            "int t = f(3) == 6;",
            true,
        ),
        ("a.rs", "fn f(n: u8) -> u8 { n }".into(), "fn f(n: u8) -> u8 { 6 }".into(), "fn t() { eq(f(3), 6); }", true),
        ("a.js", "const f = (n) => n;".into(), "const f = (n) => 6;".into(), "assert.equal(f(3), 6);", true),
        ("a.go", String::new(), "package a\nfunc f(n int) int {\nreturn 6\n}".into(), "var t = f(3) == 6", true),
        ("a.py", python("return n // 2"), python("return 0.5 * n"), "assert f(1) == 0.5", false),
        ("a.py", python("return n"), python("return 5"), "assert f(1) == 5\nassert f(90) == 5", false),
        ("a.py", python("return n"), python("return 5"), "assert f(5) > 0", false),
        ("a.py", python("return 5"), python("return 5") + "x = 1\n", "assert f(1) == 5", false),
        ("a.py", "def f():\n    return 3\n".into(), "def f():\n    return 4\n".into(), "assert f() == 4", false),
        ("a.js", String::new(), "function f(n) {\nreturn 6\n* n;\n}".into(), "assert.equal(f(1), 6);", false),
    ] {
        let files = vec![file(path, Some(&old), Some(&new)), file(&format!("tests/test_{path}"), None, Some(test))];
        let found = outline(&skipped(Work { files, ..Work::default() }).await);
        assert_eq!(found.contains(&format!("test_value_in_source {path}")), is_hollow, "{new}: {found:?}");
    }
}
