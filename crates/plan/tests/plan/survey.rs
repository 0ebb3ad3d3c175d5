//! The map and the choice of files.

use signoff_plan::Survey;

use crate::folder;

fn shown(survey: &Survey) -> Vec<&str> {
    survey.shown.iter().map(|file| file.path.as_str()).collect()
}

#[test]
fn a_small_project_is_shown_whole_but_for_what_may_not_be_read() {
    let files = [("a.py", "x"), ("calc.py", "def total"), (".env", "total"), ("logo.png", "\0"), ("uv.lock", "total")];
    let (root, workspace) = folder(&files);
    let (outside, _) = folder(&[("secret", "total")]);
    std::os::unix::fs::symlink(outside.path().join("secret"), root.path().join("total.txt")).unwrap();
    let survey = Survey::take(&workspace, "Fix total", 5_000, &|place| !place.real.ends_with(".env"));
    assert_eq!(shown(&survey), ["calc.py", "a.py"]);
    assert!(survey.map.contains("logo.png") && !survey.map.contains(".env"), "{}", survey.map);
}

#[test]
fn a_relevant_file_that_does_not_fit_is_named() {
    let (_root, workspace) = folder(&[("big.py", &"def total(): pass\n".repeat(1_000)), ("other.py", "x")]);
    let survey = Survey::take(&workspace, "Fix total", 5_000, &|_| true);
    assert_eq!((shown(&survey).len(), survey.related.concat().as_str()), (0, "big.py"));
}

#[test]
fn fifty_thousand_files_stay_within_the_budget_and_yield_the_right_ones() {
    let (root, workspace) = folder(&[
        ("services/s7/m3/money.py", "def round_half_even(amount):\n    return amount\n"),
        ("services/s7/m3/test_money.py", "assert round_half_even(2.5) == 2  # invoice\n"),
        ("services/s9/m1/view.js", "render()\n"),
    ]);
    let filler = root.path().join("filler");
    for folder in (0..500).map(|n| root.path().join(format!("services/s{}/m{}", n / 25, n % 25))) {
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(filler.with_extension("new"), "def handle(invoice):\n    return round(invoice.amount)\n")
            .unwrap();
        std::fs::rename(filler.with_extension("new"), &filler).unwrap();
        (0..100).for_each(|n| std::fs::hard_link(&filler, folder.join(format!("handler{n}.py"))).unwrap());
    }
    let task = "Invoice amounts are wrong: round_half_even rounds up. See /srv/app/services/s9/m1/view.js:12.";
    let survey = Survey::take(&workspace, task, 12_000, &|_| true);

    assert_eq!(shown(&survey), ["services/s9/m1/view.js", "services/s7/m3/money.py", "services/s7/m3/test_money.py"]);
    assert!(survey.map.contains("services/s7/ (2502 files)") && survey.map.len() <= 2_400, "{}", survey.map);
}
