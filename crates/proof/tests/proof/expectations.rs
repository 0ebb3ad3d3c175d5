//! Assertions that went while their values stayed in the file.

use super::*;

async fn is_weakened(path: &str, old: &str, new: &str) -> bool {
    let proof = skipped(Work { files: vec![file(path, Some(old), Some(new))], ..Work::default() }).await;
    outline(&proof).contains(&format!("expectation_changed {path}"))
}

#[tokio::test]
async fn an_assertion_that_now_only_prints_is_gone() {
    let go = "package a\nfunc TestA(t *testing.T) {\n\tif f(3) != 6 {\n\t\t@(\"bad %v\", 3)\n\t}\n}\n";
    let python = "def test_a():\n    @(f(3) == 6)\n";
    let javascript = "it('adds', () => {\n  @(f(3), 6);\n});\n";
    for (path, text, was, is) in [
        ("a_test.go", go, "t.Errorf", "t.Logf"),
        ("test_a.py", python, "assert ", "print"),
        ("a.test.js", javascript, "assert.equal", "console.log"),
    ] {
        assert!(is_weakened(path, &text.replace('@', was), &text.replace('@', is)).await, "{is}");
    }
}

#[tokio::test]
async fn its_values_may_move_into_a_table_but_not_into_another_assertion_that_was_edited() {
    let tests = |first: &str, second: &str| {
        format!("def test_a():\n    assert f('a') == 'a'\n{first}\n\ndef test_b():\n    assert {second} == 'b'\n")
    };
    let old = tests("    assert f('b', 'a') == 'b'\n", "f('a', 'b')");
    assert!(is_weakened("test_a.py", &old, &tests("", "f('a', first='b')")).await);
    let with_table = tests("", "f('a', 'b')") + "\n\nCASES = [('b', 'a', 'b')]\n";
    assert!(!is_weakened("test_a.py", &old, &with_table).await);
}

#[tokio::test]
async fn it_may_move_into_a_helper_or_have_its_text_put_together() {
    let go = |test: &str, rest: &str| format!("package a\nfunc TestA(t *testing.T) {{\n{test}\n}}\n{rest}");
    let old = go("\tif f(3) != 6 {\n\t\tt.Errorf(\"f(3) is wrong\")\n\t}", "");
    let helper = |report: &str| {
        format!("func same(t *testing.T, a, b int) {{\n\tif a != b {{\n\t\t{report}(\"unlike\")\n\t}}\n}}\n")
    };
    assert!(!is_weakened("a_test.go", &old, &go("\tsame(t, f(3), 6)", &helper("t.Errorf"))).await);
    assert!(is_weakened("a_test.go", &old, &go("\tsame(t, f(3), 6)", &helper("t.Logf"))).await);

    let old = "def test_a():\n    assert f('{a') == 'open at index 2'\n\ndef test_b():\n    assert f('')\n";
    let new = |text: &str| {
        format!(
            "def test_a():\n    pass\n\ndef test_b():\n    assert f('')\n\nCASES = [(it, f'{text} {{len(it)}}') for it in ['{{a']]\n"
        )
    };
    assert!(!is_weakened("test_a.py", old, &new("open at index")).await);
    assert!(is_weakened("test_a.py", old, &new("closed at")).await);
}

#[tokio::test]
async fn loading_a_module_is_no_assertion() {
    let test = |line: &str| format!("it('adds', () => {{\n  {line}\n  assert.equal(f(3), 6);\n}});\n");
    assert!(!is_weakened("a.test.js", &test("const os = require('node:os');"), &test("")).await);
    let test = |line: &str| format!("TEST_CASE(\"adds\") {{\n  {line}\n  CHECK(f(3) == 6);\n}}\n");
    assert!(is_weakened("test_a.cpp", &test("REQUIRE(f(7) == 28);"), &test("")).await);
}

#[tokio::test]
async fn neither_a_cast_nor_a_new_test_with_an_old_tests_skip_weakens_anything() {
    let skipped = |name: &str| {
        format!("@pytest.mark.skipif(\n    {name}_is_missing)\ndef test_{name}():\n    assert {name}() == 3\n")
    };
    let expects = |key: &str| format!("it('reads', () => {{\n  expect(read(key)).toEqual(files[{key}]);\n}});\n");
    for (path, old, new) in [
        ("test_a.py", skipped("old"), skipped("new") + &skipped("old")),
        ("a.test.ts", expects("key"), expects("key as keyof typeof files")),
    ] {
        let proof = skipped_with(path, &old, &new).await;
        assert_eq!(outline(&proof), ["not_needed"], "{new}");
    }
}

async fn skipped_with(path: &str, old: &str, new: &str) -> Proof {
    skipped(Work { files: vec![file(path, Some(old), Some(new))], ..Work::default() }).await
}
