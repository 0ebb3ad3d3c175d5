//! How often the checks run.

use super::*;

#[test]
fn each_part_costs_one_run_and_the_old_source_two() {
    assert_eq!(expect(&fixed(), &[], "proven", &[])["runs"], 3);
    let twice = |factor: u8| format!("\n\ndef twice(n):\n    return n * {factor}\n");
    let project = base().file("calc.py", format!("{BROKEN}{}", twice(3))).git();
    let project = project.file("calc.py", format!("{FIXED}{}", twice(2)));
    let project = with_test(project, &format!("{NEW_TEST}        self.assertEqual(calc.twice(4), 8)\n"));
    assert_eq!(expect(&project, &[], "proven", &[])["runs"], 4);
}

#[test]
fn the_old_tests_do_not_run_for_one_more_imported_name() {
    let suite = |names: &str| SUITE.replace("import calc", &format!("import calc\nfrom math import {names}"));
    let project = base().file("test_calc.py", suite("pi")).git().file("calc.py", FIXED);
    let project = project.file("test_calc.py", suite("e, pi") + NEW_TEST);
    assert_eq!(expect(&project, &[], "proven", &[])["runs"], 3);
}

#[test]
fn a_test_that_fails_once_by_chance_is_not_confirmed_by_another_that_fails_on_a_part() {
    let source = |step: &str| format!("def total(n):\n    n += {step}\n    assert n < 99\n    return n - {step}\n");
    let flaky = "import pathlib, unittest\n\n\nclass Flaky(unittest.TestCase):\n    def test_chance(self):\n        \
        with pathlib.Path('count').open('a') as file:\n            file.write('x')\n            assert file.tell() != 2\n";
    let project = base().file("calc.py", source("1")).file("test_flaky.py", flaky).git().file("calc.py", source("2"));
    let proof = expect(&project, &[], "unproven", &["not_tried"]);
    assert_contains!(proof["findings"][0]["text"], "flaky");
}
