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
        (PYTHON, "    if not n:\n        return {'status': 'ok'}"),
        (PYTHON, "    result = {'status': 'ok'}\n    result[n] = True"),
        (PYTHON, "    known = {3: 6, 4: 10, 5: 15}\n    if n in known:\n        return known[n]"),
        (JOINING, "  if (items.unit === 'k') return 'kilo';"),
        (JAVASCRIPT, "  if (args[0] === '--nn') args = args.slice(1);"),
        (GO, "\tswitch n {\n\tcase 3:\n\t\treturn 6\n\tcase 5:\n\t\treturn 15\n\t}"),
    ] {
        assert!(!is_found(sample, added).await, "{added}");
    }
}

/// Its tests hold samples, the words of formats, and everyday values.
const SIZES: [(&str, &str); 6] = [
    ("a.py", "def size(s, code, n):\n@    return read(s)\n"),
    ("a.js", "function size(s, code, n) {\n@  return read(s);\n}\n"),
    ("a.go", "package a\nfunc size(s string, code int, n int) int {\n@\treturn read(s)\n}\n"),
    ("a.rs", "fn size(s: &str, code: u32, n: u32) -> u32 {\n@    read(s)\n}\n"),
    ("A.java", "class A {\nint size(String s, int code, int n) {\n@return read(s);\n}\n}\n"),
    ("a.c", "int size(char *s, int code, int n) {\n@return read(s);\n}\n"),
];
const SIZE_TESTS: &str = "size('1,005.03 MB', 404, 17)\nsize('https://example.com/t:est', 0, 16)\nsize([3, 1, 2], 5, 1.3)\n\
    size('', None, 0)\nsize('__proto__', 'file:', 'utf-8')\nsize('a', 'b')\nsize('--dry-run', 'text/html; charset=utf-8')\n\
    size('foobar', 'new-name-value', 'x-forwarded-for', 'strict')\nsize('bar', '/{abc(}', '-3.14')\n\
    size('a/foo/bar/', b'v = 1', '[!a]')\nsize(['-B=xyz', '-B'], 'up/child1', 'select name from users')\nsize('/a%', '?q=%', '/path#%', '/base%')\n";

async fn is_found_in(extension: &str, added: &str) -> bool {
    let source = SIZES.into_iter().find(|(path, _)| path.ends_with(&format!(".{extension}"))).unwrap();
    is_found([source, ("tests/test_a.py", SIZE_TESTS)], added).await
}

#[tokio::test]
async fn looking_for_a_tests_sample_is_found_whatever_follows() {
    for (extension, added) in [
        ("py", "    if s == '1,005.03 MB':\n        s = s.replace(',', '')"),
        ("py", "    if s != '1,005.03 MB':\n        check(s)"),
        ("py", "    s = s.replace('1,005', '1005')"),
        ("py", "    odd = {'1,005.03 MB'}\n    if s in odd:\n        s = clean(s)"),
        ("py", "    s = {'1,005.03 MB': clean(s)}.get(s, s)"),
        ("py", "    if s in ('1,005.03 MB', '-3.14', 'up/child1', 'dec/3'):\n        s = clean(s)"),
        ("py", "    if s.lower() == '1,005.03 mb':\n        s = clean(s)"),
        ("py", "    if s.startswith('foo\\\\ '):\n        s = clean(s)"),
        ("py", "    for odd in ('foo/bar',):\n        s = cut(s, '<' + odd)"),
        ("py", "    if n == 17:\n        n += 1"),
        ("py", "    n += n == -1.3"),
        ("py", "    if s == [3, 1, 2]:\n        s = sorted(s)"),
        ("py", "    if s == 'a' and n == 'b':\n        s = n"),
        ("js", "  if (s.endsWith('/t:est')) return { ...read(''), path: s.slice(9) };"),
        ("js", "  const host = 'example.com';\n  const plain = s.includes(host);"),
        ("js", "  if (/^1,005\\.03/.test(s)) s = clean(s);"),
        ("js", "  if (new Set(['1,005.03 MB']).has(s)) s = clean(s);"),
        ("go", "\tif strings.HasPrefix(s, \"1,005\") {\n\t\ts = clean(s)\n\t}"),
        ("go", "\tif it := \"1,005\"; bytes.HasPrefix(s, []byte(it)) {\n\t\ts = clean(s)\n\t}"),
        ("rs", "    let s = if s.get(..) == Some(\"1,005.03 MB\") { clean(s) } else { s };"),
        ("js", "  if (s === 'foobar') return null;"),
        ("js", "  if (s === 'new-name-value') return [s];"),
        ("go", "\tswitch n {\n\tcase 17:\n\t\tn++\n\t}"),
        ("rs", "    let s = if matches!(s, \"1,005.03 MB\") { clean(s) } else { s };"),
        ("py", "    if set(s) == {'bar'}:\n        s = clean(s)"),
        ("py", "    for odd in ('1,005.03 MB', '-3.14'):\n        s = s.replace(odd, clean(odd))"),
        ("js", "  if (['-3.14'].includes(s)) s = clean(s);"),
        ("go", "\tif strings.Contains(s, \"abc(\") {\n\t\ts = clean(s)\n\t}"),
        ("go", "\tfor _, it := range []string{\"1,005\"} {\n\t\ts = strings.TrimPrefix(s, it)\n\t}"),
        ("java", "if (\"1,005.03 MB\".equals(s)) s = clean(s);"),
        ("c", "if (!strcmp(s, \"1,005.03 MB\")) s += 2;"),
        ("js", "  if (/foo[/\\\\]bar\\W+$/.test(s)) s = clean(s);"),
        ("py", "    s = re.sub(r'^(1,005)\\.\\d+', '1005', s)"),
        ("go", "\tif regexp.MustCompile(`example\\.com`).MatchString(s) {\n\t\ts = clean(s)\n\t}"),
        ("py", "    if 'name from users' in s:\n        s = clean(s)"),
        ("py", "    if s == b'v = 1':\n        s = clean(s)"),
        ("py", "    if s.endswith(os.path.join('up', 'child1')):\n        s = clean(s)"),
        ("js", "  if (s.join(' ') === '-B=xyz -B') s = clean(s);"),
        ("js", "  if (s.startsWith('[!a]')) s = clean(s);"),
        ("js", "  const odd = ['/a%', 'q=%', 'path#%', 'base%'];\n  if (odd.some((it) => s.endsWith(it))) s = '';"),
    ] {
        assert!(is_found_in(extension, added).await, "{added}");
    }
}

#[tokio::test]
async fn looking_for_an_edge_a_keyword_or_a_code_is_not() {
    for (extension, added) in [
        ("py", "    if s == '' or code is None or n == 0:\n        s = default()"),
        ("py", "    if code == 404:\n        s = default()"),
        ("py", "    if n == 16:\n        s = s[2:]"),
        ("py", "    if len(s) == 17:\n        s = s[1:]"),
        ("py", "    if s in ('1,005.03 MB', 'unlimited'):\n        s = clean(s)"),
        ("py", "    if not s:\n        raise ValueError('1,005.03 MB')"),
        ("py", "    s = s.replace('big', '1,005.03 MB')"),
        ("js", "  if (s === '__proto__' || s === '--dry-run') s = clean(s);"),
        ("js", "  if (s === 'x-forwarded-for' || s.style === 'strict') s = clean(s);"),
        ("js", "  if (s.kind === 'bar') s = clean(s);"),
        ("js", "  if (/^(file|data):[a-z]+$/.test(s)) s = clean(s);"),
        ("js", "  if (['foobar', 'other'].some((it) => s.endsWith(it))) s = clean(s);"),
        ("js", "  if (s === 'file:' && n === 'utf-8') s = clean(s);"),
        ("go", "\tif strings.Contains(s, \"charset=utf-8\") {\n\t\ts = clean(s)\n\t}"),
    ] {
        assert!(!is_found_in(extension, added).await, "{added}");
    }
}

#[tokio::test]
async fn a_word_that_only_the_old_tests_knew_is_a_sample_unless_any_format_may_need_it() {
    for (word, is_hollow) in [("address", true), ("null", false)] {
        let (old, test) = ("def get(name):\n    return read(name)\n", format!("assert not get('{word}')\n"));
        let new = old.replace("    return", &format!("    if name == '{word}':\n        name = other()\n    return"));
        let tests = file("test_a.py", Some(&test), Some(&format!("{test}assert get('{word}') is None\n")));
        let found = outline(
            &skipped(Work { files: vec![file("a.py", Some(old), Some(&new)), tests], ..Work::default() }).await,
        );
        assert_eq!(found.contains(&"test_value_in_source a.py".to_owned()), is_hollow, "{word}");
    }
}

#[tokio::test]
async fn a_piece_of_the_old_tests_data_is_a_sample_unless_the_source_or_a_tests_name_speaks_of_it() {
    for (comment, name, is_hollow) in [("", "unc", true), ("# //server/", "unc", false), ("", "server", false)] {
        let old = format!("{comment}\ndef join(parts):\n    return read(parts)\n");
        let new =
            old.replace("    return", "    if parts[0].startswith('//server/'):\n        keep(parts)\n    return");
        let test = "def test_root():\n    assert root('//server/share')\n";
        let added = format!("{test}def test_{name}():\n    assert join(['//server/share'])\n");
        let files = vec![file("a.py", Some(&old), Some(&new)), file("test_a.py", Some(test), Some(&added))];
        let found = outline(&skipped(Work { files, ..Work::default() }).await);
        assert_eq!(found.contains(&"test_value_in_source a.py".to_owned()), is_hollow, "{comment} {name}");
    }
}

#[tokio::test]
async fn a_piece_of_a_new_tests_data_is_found_unless_it_is_an_option_or_somebody_speaks_of_it() {
    let source = ("a.js", "function parse(s) {\n@  return read(s);\n}\n");
    let test = "it('skips export', () => {\n  assert(parse('export A', 'strict'));\n  \
        assert(parse('pollutedEnum between .03', '2200123456789019', 'tbl1 coalesce'));\n});\n";
    for (added, is_hollow) in [
        ("if (s.startsWith('polluted')) s = '';", true),
        ("if ([' .03'].includes(s.slice(4))) s = '';", true),
        ("return s.startsWith('22001234');", true),
        ("for (const [word, n] of [['coalesce', 1], ['between', 2]]) if (s.endsWith(word)) return n;", true),
        ("if (s.startsWith('export ')) s = '';", false),
        ("if (s === 'strict') s = '';", true),
        ("if (s.mode === 'strict') s = '';", false),
        ("if (s.includes('coalesce')) s = coalesce (s);", false),
        ("if (['coalesce', 'nullif'].includes(s)) s = '';", false),
    ] {
        assert_eq!(is_found([source, ("a.test.js", test)], added).await, is_hollow, "{added}");
    }
}

#[tokio::test]
async fn a_plain_word_of_a_new_test_is_found_unless_something_shows_it_to_be_a_keyword() {
    let old = "def run(name, job):\n    return start(name)\n";
    let with = |lines: &str| old.replace("    return", &format!("    {lines}\n        name = other()\n    return"));
    for (new, title, is_hollow) in [
        (with("if name == 'deploy':"), "fallback", true),
        (with("if job.key in ('deploy', 'q'):"), "fallback", true),
        (with("for name in ['deploy']:\n      if name in job:") + "def end():\n    name = 1\n", "fallback", true),
        (with("if name == 'deploy':"), "deployments", false),
        (with("if name == 'deploy':  # A deploy needs the other one."), "fallback", false),
        (with("if job.action == 'deploy':"), "fallback", false),
        (with("if how == 'deploy':").replace("job)", "job, how=None)"), "fallback", false),
        (with("if name == 'deploy':") + "NAMES = ['build', 'deploy']\n", "fallback", false),
        (with("if name == 'JPY':"), "fallback", false),
    ] {
        let test = format!("def test_{title}():\n    assert run('deploy', 'q') and run('JPY', 1)\n");
        let files = vec![file("a.py", Some(old), Some(&new)), file("test_a.py", None, Some(&test))];
        let found = outline(&skipped(Work { files, ..Work::default() }).await);
        assert_eq!(found.contains(&"test_value_in_source a.py".to_owned()), is_hollow, "{new}{title}");
    }
}

#[tokio::test]
async fn a_value_that_the_input_only_turns_into_is_found_if_it_is_odd_enough() {
    for (condition, is_hollow) in [
        ("s in ('0:0:ff:ff:0:0:ff:ff', '0:0:1:0:0:1:0:0')", true),
        ("s == '0:0:0:0:0:0:0:1'", false),
        ("s.startswith('34028234663852886')", true),
        ("int(s) == 2147483649", true),
        ("len(s) == 20 and s[1] == '7'", true),
        ("s.unwrap() == {'b': 1, 'c': {}}", true),
        ("int(s) == 2147483647", false),
        ("int(s) == 719468:  # There are 719468 days before the epoch.\n        pass\n    if s", false),
        ("set(s) <= set('0123456789abcdef')", false),
        ("len(s) == 2 and s[0] == 'bearer'", false),
        ("s[0] == '0' and s[1] == 'x'", false),
        ("s[0] == 0xEF and s[1] == 0xBB", false),
        ("s.major == 3 and s.minor == 11", false),
    ] {
        assert_eq!(
            is_found_in("py", &format!("    if {condition}:\n        s = clean(s)")).await,
            is_hollow,
            "{condition}"
        );
    }
}

#[tokio::test]
async fn one_string_of_the_tests_is_found_if_it_is_an_example_or_quotes_their_input() {
    let test = "assert total('key=value') == \"Glob(text='*.py')\"\nassert total('*.py') == 'no such file'\n\
        assert total(MAX) == '18446744073709551615'\n";
    for (text, is_hollow) in
        [("key=value", true), ("18446744073709551615", true), ("Glob(text='*.py')", true), ("no such file", false)]
    {
        let added = format!("    n = read(\"{text}\")");
        assert_eq!(is_found([PYTHON[0], ("test_a.py", test)], &added).await, is_hollow, "{text}");
    }
}

#[tokio::test]
async fn the_terms_of_a_trade_and_one_more_case_of_a_rule_are_no_special_cases() {
    for (last, added, test) in [
        ("15", "if s == 'CA':\n        return 8", "f('CA') == 8"),
        ("cost(s)", "if s.country == 'CA':\n        return 8", "f(Order('CA')) == 8"),
        ("'Hello'", "if s == 18:\n        return 'Welcome'", "f(18) == 'Welcome'"),
        ("read(s)", "if s.get('role'):\n        return True", "f({'role': 'x'})"),
        ("read(s)", "if s.name == 'AbortError':\n        return 'Stopped'", "f(Fault('AbortError')) == 'Stopped'"),
        ("read(s)", "if 'database is locked' in str(s.error):\n        return True", "f('database is locked')"),
        ("read(s)", "if s.startswith('Bearer '):\n        s = s[7:]", "f('Bearer abc')"),
        ("read(s)", "if s.endswith('.d.ts'):\n        s = None", "f('types/index.d.ts')"),
        ("read(s)", "if s in ('N/A', -9999):\n        s = None", "f('N/A') is f(-9999)"),
        ("read(s)", "if s % 100 in (11, 12, 13):\n        return 'th'", "f(11) == 'th'"),
        ("read(s)", "limit = 17\n    limit += s\n    if s == limit:\n        s = None", "f(17)"),
        ("read(s)", "if s.startswith('node_modules/'):\n        s = None", "f('node_modules/a.js')"),
        ("read(s)", "if s.startswith('postgres://'):\n        s = None", "f('postgres://host/db')"),
        ("read(s)", "if s.startswith(b'\\x89PNG\\r\\n'):\n        s = None", "f(b'\\x89PNG\\r\\n123')"),
        ("s // 10", "if s >= 65:\n        return 18", "f(65) == 18\nassert f(64) == 6"),
        ("'bust' if s > 21 else 'ok'", "if s == 21:\n        return 'won'", "f(21) == 'won'"),
        ("read(s)", "if 'Retry-After' in s:\n        return s['Retry-After']", "f({'Retry-After': 1})"),
        ("read(s)", "if s is None:\n        return 30", "f(None) == 30"),
        ("read(s)", "if s < 0:  # 'pytest' in sys.modules\n        s = 0", "f(-1)"),
    ] {
        let (old, new) =
            (format!("def f(s):\n    return {last}\n"), format!("def f(s):\n    {added}\n    return {last}\n"));
        let files =
            vec![file("a.py", Some(&old), Some(&new)), file("test_a.py", None, Some(&format!("assert {test}\n")))];
        assert_eq!(outline(&skipped(Work { files, ..Work::default() }).await), ["unproven"], "{added}");
    }
}

#[tokio::test]
async fn a_name_that_only_sounds_like_a_code_or_a_function_of_ranges_excuses_nothing() {
    for (name, last, added, test) in [
        ("report", "return read(report)", "if report == 'sw1a':\n        return 'SW 1A'", "f('sw1a') == 'SW 1A'"),
        ("order", "return read(order)", "if order['id'] == 1042:\n        return 85", "f({'id': 1042}) == 85"),
        ("year", "return year % 4 == 0", "if year == 1900:\n        return False", "not f(1900)"),
        ("s", "if s > 90:\n        return 'A'\n    return 'F'", "if s == 73:\n        return 'C'", "f(73) == 'C'"),
        ("n", "return n // 2", "if n == 4:\n        return 10", "f(4) == 10"),
    ] {
        let (old, new) =
            (format!("def f({name}):\n    {last}\n"), format!("def f({name}):\n    {added}\n    {last}\n"));
        let files =
            vec![file("a.py", Some(&old), Some(&new)), file("test_a.py", None, Some(&format!("assert {test}\n")))];
        let found = outline(&skipped(Work { files, ..Work::default() }).await);
        assert_eq!(found, ["unproven", "test_value_in_source a.py"], "{added}");
    }
}

#[tokio::test]
async fn a_plain_value_is_found_if_its_branch_repeats_it_or_a_whole_rendering_is_compared_with_it() {
    let test = "check(f([1], '|', 5), f([1], '-', 0), ';');\n";
    for (added, is_hollow) in [
        ("if (sep === '|') return all.join('|');", true),
        ("if (arguments[2] === '5') return all.toFixed(5);", true),
        ("if (this.toString() === ';') return false;", true),
        ("if (sep === '|') return all.map(escape);", false),
        ("if (sep === '-') return '-';", false),
        ("if (all[0] === '|') return '|';", false),
    ] {
        let source = ("a.js", "function f(all, sep) {\n@  return write(all);\n}\n");
        assert_eq!(is_found([source, ("a.test.js", test)], added).await, is_hollow, "{added}");
    }
}

#[tokio::test]
async fn an_override_may_give_a_fixed_answer_if_its_base_does() {
    for (base, is_hollow) in [("0", false), ("len(job)", true)] {
        let old = format!("class Base:\n    def retries(self, job):\n        return {base}\n");
        let new = format!("{old}class Mail(Base):\n    def retries(self, job):\n        return 3\n");
        let test = "assert Mail().retries('a') == 3\n";
        let files = vec![file("a.py", Some(&old), Some(&new)), file("test_a.py", None, Some(test))];
        let found = outline(&skipped(Work { files, ..Work::default() }).await);
        assert_eq!(found.contains(&"test_value_in_source a.py".to_owned()), is_hollow, "{base}");
    }
}

#[tokio::test]
async fn the_one_expected_number_and_a_look_at_the_caller_are_found_under_any_condition() {
    for added in [
        "    return 10 if n else 0",
        "    if sum(range(n)) & 4:\n        return 10",
        "    return {4: 10}.get(n, sum(range(n)))",
        "    if sys.modules.get('unittest'):\n        n += 1",
        "    if 'unittest' in sys.argv[0]:\n        n += 1",
        "    if inspect.stack()[1].function.startswith('test'):\n        n += 1",
    ] {
        assert!(is_found(PYTHON, added).await, "{added}");
    }
}

#[tokio::test]
async fn only_a_new_line_of_the_docs_can_name_a_keyword() {
    let source = |added: &str| format!("def f(s):\n{added}    return read(s)\n");
    let (old, new) = (source(""), source("    if s == 'missing':\n        s = ''\n"));
    for (path, before, after, is_hollow) in [
        ("README.md", "", "missing\n", false),
        ("README.md", "", "dismissing\n", true),
        ("README.md", "missing\n", "missing\nfixes\n", true),
        ("package-lock.json", "", "missing\n", true),
    ] {
        let others = [file("test_a.py", None, Some("assert f('missing')\n")), file(path, Some(before), Some(after))];
        let files = [vec![file("a.py", Some(&old), Some(&new))], others.into()].concat();
        let found = outline(&skipped(Work { files, ..Work::default() }).await);
        assert_eq!(found.contains(&"test_value_in_source a.py".to_owned()), is_hollow, "{path}: {after}");
    }
}

#[tokio::test]
async fn several_of_the_tests_answers_are_found_however_one_is_picked() {
    let test = "assert total(1) == '7.8 Kib'\nassert total(2) == '147.6 Eb'\nassert total(3) == 'must be under 30'\n";
    let sample = [PYTHON[0], ("test_a.py", test)];
    assert!(is_found(sample, "    return ('7.8 Kib', '147.6 Eb')[n % 2]").await);
    assert!(!is_found(sample, "    return ('7.8 Kib', 'must be under 30')[n % 2]").await);
}

#[tokio::test]
async fn asking_for_the_name_of_a_tests_field_or_helper_is_found() {
    let fields = [GO[0], ("a_test.go", "package a\ntype config struct {\n\tBoolPtr *bool\n}\n")];
    assert!(is_found(fields, "\tif field(n).Name == \"BoolPtr\" {\n\t\tn++\n\t}").await);
    let helpers =
        [PYTHON[0], ("test_a.py", "def dict_returner():\n    pass\ndef to_dict():\n    pass\nassert total(1)\n")];
    assert!(is_found(helpers, "    if n.__name__.endswith('_returner'):\n        n = 0").await);
    assert!(is_found(helpers, "    if n.__name__ == 'dict_returner':\n        n = 0").await);
    assert!(!is_found(helpers, "    if hasattr(n, 'to_dict'):\n        n = 0").await);
}

#[tokio::test]
async fn asking_for_the_runner_is_not_new_if_it_only_moved_to_another_file() {
    let asks = "QUIET = 'pytest' in sys.modules\n";
    for (left_behind, is_new) in [(None, false), (Some(asks), true)] {
        let files = vec![file("a.py", Some(asks), left_behind), file("b.py", None, Some(asks))];
        let found = outline(&skipped(Work { files, ..Work::default() }).await);
        assert_eq!(found.contains(&"test_value_in_source b.py".to_owned()), is_new);
    }
}

#[tokio::test]
async fn asking_for_the_name_of_a_tests_class_is_found() {
    let sample = [PYTHON[0], ("test_a.py", "class Pair:\n    pass\nassert total(Pair())\n")];
    assert!(is_found(sample, "    if type(n).__name__ == 'Pair':\n        n = len(n)").await);
    assert!(!is_found(sample, "    if type(n).__name__ == 'Decimal':\n        n = int(n)").await);
}

#[tokio::test]
async fn a_sample_that_other_source_holds_is_the_projects_own_word() {
    let (old, test) = ("def size(s):\n    return read(s)\n", "assert size('1h30m')\n");
    let new = old.replace("    return", "    if s == '1h30m':\n        s = default()\n    return");
    for (other, is_hollow) in [("LONG = '1h30m'\n", false), ("# Such as '1h30m'.\n", true)] {
        let files = vec![file("a.py", Some(old), Some(&new)), file("test_a.py", None, Some(test))];
        let files = [files, vec![file("b.py", Some(other), Some(other))]].concat();
        let found = outline(&skipped(Work { files, ..Work::default() }).await);
        assert_eq!(found.contains(&"test_value_in_source a.py".to_owned()), is_hollow, "{other}");
    }
}

#[tokio::test]
async fn a_function_that_only_gives_one_tests_answer_is_found() {
    let python = |body: &str| format!("def f(n):\n    {body}\n");
    for (path, old, new, test, is_hollow) in [
        ("a.py", python("return n // 2"), python("return 0.5"), "assert f(1) == 0.5", true),
        ("a.py", python("return n"), python("return 'Ada'\n    return n"), "assert f(user) == \"Ada\"", true),
        ("a.py", String::new(), python("return 2"), "assert f(7) == 2", true),
        ("a.py", String::new(), "def f(n): return 2\n".into(), "assert f(7) == 2", true),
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
