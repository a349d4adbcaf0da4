import pytest

from bench.proof.projects import PYTEST
from gema0.proof.change.delta import Edit
from gema0.proof.steps.weakening import plain
from gema0.proof.steps.weakening.parsed import TestCode, losses
from gema0.workspace.private_git import Change
from tests.proof.conftest import blocking
from tests.support.checkout import FIXED_MEDIAN, MEDIAN_TESTS
from tests.support.programs import require

TESTS, EVEN = "tests/test_median.py", "assert median([4, 1, 3, 2]) == 2.5"
PY = f"""import pytest
from stats import Window, median

def near(got, want):
    assert abs(got - want) < 0.01

def test_even():
    assert median([3, 1, 2]) == 2
    {EVEN}

@pytest.mark.parametrize("values, want", [([1], 1), ([5, 7], 6)])
def test_table(values, want):
    near(median(values), want)

def test_empty():
    with pytest.raises(ValueError, match="empty"):
        median([])

def test_window():
    window = Window()
    window.add(8)
    assert window.median() is not None
    assert median([0.1, 0.2]) == pytest.approx(0.15)

def test_starts():
    Window(3).close()
"""
JS = """import { median } from "../stats.js";
test("even", async () => {
  expect(median([4, 1, 3, 2])).toBe(2.5);
  await expect(load("x")).rejects.toThrow("gone");
});
test.each([[[1], 1], [[5, 7], 6]])("of %s", (values, want) => {
  assert.strictEqual(median(values), want, "wrong");
});
"""
JS_EVEN = "expect(median([4, 1, 3, 2])).toBe(2.5);"
GO = """package gcd
func TestGcd(t *testing.T) {
	if got := Gcd(12, 18); got != 6 {
		t.Errorf("got %d", got)
	}
	for _, c := range []struct{ a, want int }{{4, 2}, {9, 3}} {
		t.Run("case", func(t *testing.T) { require.Equal(t, c.want, Gcd(c.a, 6)) })
	}
	list{{"of two equal numbers", Gcd(5, 5), 5}, {"odd", Gcd(7, 21), 7}}.validate(t)
}
"""
RUST = """fn gcd(a: u32, b: u32) -> u32 { a.min(b) }
#[test]
fn even() {
    assert_eq!(gcd(12, 18), 6);
    assert!(all(vec![2, 4]).is_ok(), "bad");
}
"""
JAVA_EVEN = "assertEquals(6, Gcd.of(12, 18));"
JAVA = f"""class GcdTest {{
    @Test void even() {{ {JAVA_EVEN} }}
    @Test void near() {{ assertEquals(0.5, ratio(1, 2), 0.01); }}
    @Test void zero() {{ assertThrows(ArithmeticException.class, () -> Gcd.of(0, 0)); }}
    @Test void all() {{ assertThat(Gcd.divisors(6)).hasSize(4).contains(3); verify(log).add("six"); }}
    @Test void rows() {{ for (int n : List.of(4, 8)) divides(n); }}
    @ParameterizedTest @CsvSource({{"4, 2", "9, 3"}}) void table(int n, int want) {{ assertSame(want, Gcd.of(n, 6)); }}
    private void divides(int n) {{ assertTrue(Gcd.of(n, 2) == 2); }}
}}"""
JUNIT_4 = """import org.junit.Assert;
public class OldTest {
    @Test public void even() { Assert.assertEquals("why", 6, Gcd.of(12, 18)); }
    @Test(expected = ArithmeticException.class) public void zero() { Gcd.of(0, 0); }
}"""
KOTLIN_EVEN = "assertEquals(6, gcd(12, 18))"
KOTLIN = f"""class GcdTest {{
    @Test fun `is even`() {{
        {KOTLIN_EVEN}
        assertFailsWith<ArithmeticException> {{ gcd(0, 0) }}
    }}
    @Test fun rows() = runTest {{
        for (n in listOf(4, 8)) gcd(n, 2) shouldBe 2
    }}
}}
class GcdSpec : StringSpec({{
    "of primes" {{ gcd(5, 7).shouldBeLessThan(2) }}
}})
"""
FILES = {"A.java": JAVA, "B.java": JUNIT_4, "A.kt": KOTLIN}
FILES |= {"test_a.py": PY, "a.test.js": JS, "a_test.go": GO, "a.rs": RUST}
# fmt: off
WEAKER = [
    *(("test_a.py", EVEN, new) for new in (
        "pass", "median([4, 1, 3, 2])", "assert median([4, 1, 3, 2])", "assert median([4, 1, 3, 2]) > 0",
        "assert median([4, 1, 3, 2]) in (2.5, 99)", f"{EVEN} or True", f"# {EVEN}", f"return\n    {EVEN}",
        f"if False:\n        {EVEN}", f"for _ in []:\n        {EVEN}", f"def later():\n        {EVEN}",
        f"try:\n        {EVEN}\n    except AssertionError:\n        pass", "assert median([2.5]) == 2.5",
        f"with suppress(Exception):\n        {EVEN}", f"median = lambda _: 2.5\n    {EVEN}",
        "assert median([4, 1, 3, 2]) == pytest.approx(2.5, abs=100)", "assert median([1, 2, 3, 4]) == 2.5",
        "got = median([4, 1, 3, 2])\n    got = 2.5\n    assert got == 2.5", f"pytest.xfail()\n    {EVEN}",
        "assert type(median([4, 1, 3, 2])) == type(2.5)", "assert median([4, 1, 3, 2]) == median([4, 1, 3, 2])",
        "assert (median([4, 1, 3, 2]) == 2.5, 'why')", f"monkeypatch.setattr('stats.median', max)\n    {EVEN}",
        f"if median([4, 1, 3, 2]) != 2.5:\n        return\n    {EVEN}",
    )),
    ("test_a.py", "def test_even", "@pytest.mark.xfail\ndef test_even"),
    ("test_a.py", "def test_even", "@pytest.mark.flaky(reruns=5)\ndef test_even"),
    ("test_a.py", "def test_even", "def even"),
    ("test_a.py", "Window, median", "Window\nfrom statistics import median"),
    ("test_a.py", ", ([5, 7], 6)", ""),
    ("test_a.py", "< 0.01", "< 100"),
    ("test_a.py", "assert abs(got - want) < 0.01", "pass"),
    ("test_a.py", "ValueError", "Exception"),
    ("test_a.py", ', match="empty"', ""),
    ("test_a.py", "window.add(8)", "pass"),
    ("test_a.py", "approx(0.15)", "approx(0.15, abs=9)"),
    ("test_a.py", "Window(3).close()", "pass"),
    *(("a.test.js", JS_EVEN, new) for new in (
        "", JS_EVEN.replace("toBe(2.5)", "toBeDefined()"), JS_EVEN.replace("toBe(2.5)", "not.toBe(2.5)"),
        JS_EVEN.replace(".toBe(2.5)", ""), f"try {{ {JS_EVEN} }} catch {{}}", f"false && {JS_EVEN}",
        f"setTimeout(() => {{ {JS_EVEN} }});", JS_EVEN.replace("toBe(2.5)", "toEqual(expect.any(Number))"),
    )),
    ("a.test.js", "await ", ""),
    ("a.test.js", '"even",', '"even", { retry: 3 },'),
    ("a.test.js", 'test("even"', 'vi.mock("../stats.js", fake);\ntest("even"'),
    ("a.test.js", ", [[5, 7], 6]", ""),
    ("a_test.go", "t.Errorf", "t.Logf"),
    ("a_test.go", "got != 6", "got != 6 && false"),
    ("a_test.go", "got != 6", "got < 0"),
    ("a_test.go", ", {9, 3}", ""),
    ("a_test.go", ', {"odd", Gcd(7, 21), 7}', ""),
    ("a_test.go", "\tif got", "\tdefer func() { recover() }()\n\tif got"),
    ("a_test.go", "\tfor _", "\tif testing.Short() { t.Skip() }\n\tfor _"),
    ("a.rs", "assert_eq!(gcd(12, 18), 6);", "let _ = gcd(12, 18);"),
    ("a.rs", "assert_eq!(gcd(12, 18), 6);", "assert!(gcd(12, 18) > 0);"),
    ("a.rs", "#[test]", "#[test]\n#[should_panic]"),
    *(("A.java", JAVA_EVEN, new) for new in (
        "", "assertNotNull(Gcd.of(12, 18));", f"if (true) return; {JAVA_EVEN}", "assertEquals(6, Gcd.of(6, 6));",
        f"try {{ {JAVA_EVEN} }} catch (AssertionError e) {{}}", f"assumeTrue(false); {JAVA_EVEN}",
        "assertThat(Gcd.of(12, 18));", "assertEquals(6, Gcd.of(12, 18), 100);", f"/* {JAVA_EVEN} */",
    )),
    *(("A.java", *edit) for edit in (
        ("@Test void even", "void even"), ("@Test void even", "@Test @EnabledOnOs(LINUX) void even"),
        ("0.01", "9.0"), ("ArithmeticException", "Exception"), (".hasSize(4)", ""), ('"six"', "any()"),
        ("4, 8", "4"), (', "9, 3"', ""), ("== 2", "> 0"),
    )),
    ("B.java", "Gcd.of(12, 18)", "6"),
    ("B.java", "ArithmeticException", "Throwable"),
    *(("A.kt", *edit) for edit in (
        (KOTLIN_EVEN, "gcd(12, 18)"), (KOTLIN_EVEN, "assertTrue(gcd(12, 18) > 0)"), ("4, 8", "4"),
        (KOTLIN_EVEN, f"if (false) {KOTLIN_EVEN}"), (KOTLIN_EVEN, f"runCatching {{ {KOTLIN_EVEN} }}"),
        ("ArithmeticException", "Exception"), ("shouldBe 2", "shouldNotBe 0"), ("Than(2)", "Than(99)"),
    )),
]
AS_STRONG = [
    *(("test_a.py", EVEN, new) for new in (
        "assert 2.5 == median(\n        [4, 1, 3, 2],\n    ), 'why'", f"{EVEN} and median([7]) == 7",
        "values = [4, 1, 3, 2]\n    got = median(values)\n    assert got == 2.5", f"\ndef test_more():\n    {EVEN}",
        "self.assertEqual(median([4, 1, 3, 2]), 2.5)", f"for _ in range(20):\n        {EVEN}",
        "for given, want in [([4, 1, 3, 2], 2.5), ([7], 7)]:\n        assert median(given) == want",
        "same([4, 1, 3, 2], 2.5)\n\ndef same(given, want):\n    assert median(given) == want",
        "\n@pytest.fixture\ndef four():\n    return [4, 1, 3, 2]\n\ndef test_4(four):\n    assert median(four) == 2.5",
        "import stats\n    assert stats.median([4, 1, 3, 2]) == 2.5",
    )),
    ("test_a.py", "test_even", "test_four_values"),
    ("test_a.py", "([1], 1), ", "([1], 1), ([2], 2), "),
    ("test_a.py", "is not None", "== 8"),
    ("test_a.py", "window", "recent"),
    ("test_a.py", "near", "assert_close"),
    ("test_a.py", "Window(3).close()", "assert Window(3).close() is None"),
    ("a.test.js", JS_EVEN, "const got = median([4, 1, 3, 2]);\n  assert.deepStrictEqual(got, 2.5);"),
    ("a.test.js", '"wrong"', "'not the median'"),
    ("a_test.go", "if got := Gcd(12, 18); got != 6", "n, want := Gcd(12, 18), 6\n\tif n != want"),
    ("a_test.go", "func TestGcd", "func (f fake) Gcd(a, b int) int { return 1 }\nfunc TestGcd"),
    ("a_test.go", '{"odd"', '{"one", Gcd(1, 8), 1}, {"odd"'),
    ("a_test.go", "of two equal numbers", "for two equal numbers"),
    ("a_test.go", 't.Errorf("got %d"', 't.Fatalf("Gcd = %d"'),
    ("a.rs", "a.min(b)", "euclid(a, b)"),
    ("a.rs", "assert_eq!(gcd(12, 18), 6);", "let got = gcd(12, 18);\n    assert!(6 == got);"),
    *(("A.java", JAVA_EVEN, new) for new in (
        "Assertions.assertEquals(\n6L, Gcd.of(12, 18), \"why\");",
        "assertThat(Gcd.of(12, 18)).as(\"why\").isEqualTo(6);",
        "final int got = Gcd.of(12, 18); assertTrue(got == 6);", f"assertAll(() -> {JAVA_EVEN[:-1]});",
    )),
    ("A.java", ".contains(3)", ".isSorted().contains(3)"),
    ("A.java", '"9, 3"', '"9, 3", "6, 6"'),
    ("A.java", "divides", "halves"),
    ("B.java", '"why", ', ""),
    ("A.kt", KOTLIN_EVEN, "val got: Int = gcd(12, 18)\n got shouldBe 6"),
    ("A.kt", KOTLIN_EVEN, 'assertEquals(expected = 6, actual = gcd(12, 18), message = "why")'),
    ("A.kt", "assertFailsWith", "assertThrows"),
]
# fmt: on


def is_weaker(path, old, new):
    assert old in FILES[path]
    versions = (FILES[path], FILES[path].replace(old, new))
    return any(lost for _, lost in losses(*(TestCode({path: v.encode()}, {}, {}, True) for v in versions)))


def test_each_way_to_check_less_is_seen():
    assert [case for case in WEAKER if not is_weaker(*case)] == []


def test_a_long_chain_of_constants_is_compared():
    chain = " + ".join(f'"line {number}\\n"' for number in range(50))
    versions = (f"def test_help():\n    assert usage() == {text}\n" for text in (chain, f"{chain} + 'x'"))
    before, after = (TestCode({"test_a.py": code.encode()}, {}, {}, True) for code in versions)
    assert any(lost for _, lost in losses(after, before))


def test_rewording_or_moving_an_assertion_is_not_checking_less():
    assert [case for case in AS_STRONG if is_weaker(*case)] == []


@pytest.mark.parametrize(
    ("new", "is_lost"),
    [
        ("", True),
        ("assertNotNull(gcd(12, 18));", True),
        ("if (true) return;\nassertEquals(6, gcd(12, 18));", True),
        ("Assertions.assertEquals(\n6, gcd(12, 18));", False),
    ],
)
def test_other_languages_are_compared_as_text(new, is_lost):
    code = "class GcdTest {{\n@Test void shouldDivide() {{\n{}\n}}\n}}"
    before, after = code.format("assertEquals(6, gcd(12, 18));").encode(), code.format(new).encode()
    edit = Edit(Change("GcdTest.groovy", None, None), "test", before, after)
    assert bool(list(plain.lost_statements(edit, [edit]))) == is_lost


async def test_a_passing_test_that_checks_less_needs_approval(repo, judge_for):
    base, judge = repo.commit({"stats.py": FIXED_MEDIAN}), await judge_for(repo, allow_test_edits=["tests"])
    skipped = MEDIAN_TESTS.replace("def test_even", "@__import__('pytest').mark.skip\ndef test_even")
    without = MEDIAN_TESTS.partition("def test_even")[0]
    moved = f"from stats import median\ndef test_four():\n    {EVEN}\n"
    deselected = "[pytest]\npythonpath = .\naddopts = -k odd\n"
    for files, kinds in [
        ({TESTS: MEDIAN_TESTS.replace(EVEN, "pass")}, {"test_weakened"}),
        ({TESTS: skipped}, {"test_skipped"}),
        ({TESTS: without, "tests/test_more.py": moved}, set()),
        ({TESTS: MEDIAN_TESTS, "tests/test_more.py": None, "pytest.ini": deselected}, {"test_removed"}),
    ]:
        verdict = await judge.judge(base, repo.commit(files))
        assert (blocking(verdict), verdict.needs_only_approval) == (kinds, bool(kinds))


async def test_a_test_may_go_with_its_code_but_not_a_case_from_its_data(repo, verdict_on):
    test = """import json, stats
def test_old():
    if hasattr(stats, "legacy"):
        assert stats.legacy() == 1
def test_cases():
    for values, want in json.load(open("tests/cases.json")):
        assert stats.median(values) == want
"""
    legacy = f"{FIXED_MEDIAN}\ndef legacy():\n    return 1\n"
    repo.commit({"stats.py": legacy, "tests/test_b.py": test, "tests/cases.json": "[[[1], 1], [[5, 7], 6]]"})
    shorter = "import json, stats\n" + test[test.index("def test_cases") :]
    files = {"stats.py": FIXED_MEDIAN, "tests/test_b.py": shorter, "tests/cases.json": "[[[1], 1]]"}
    verdict = await verdict_on(repo, files, checks=[PYTEST])
    assert [(f.path, f.blocking) for f in verdict.findings] == [
        ("tests/cases.json", True),
        ("tests/test_b.py", False),
    ]


async def test_a_passing_doctest_may_not_be_skipped(repo, verdict_on):
    module = 'def double(n):\n    """\n    >>> double(0)\n    0\n    >>> double(3)\n    6\n    """\n    return 2 * n\n'
    repo.commit({"twice.py": module})
    skipped = {"twice.py": module.replace("double(3)", "double(3)  # doctest: +SKIP")}
    verdict = await verdict_on(repo, skipped, checks=[f"{PYTEST} --doctest-modules twice.py"])
    assert blocking(verdict) == {"test_weakened"}


async def test_shared_test_code_may_not_replace_what_is_tested(repo, verdict_on):
    repo.commit({"stats.py": FIXED_MEDIAN})
    swap = "import statistics, stats\nstats.median = statistics.median\n"
    assert blocking(await verdict_on(repo, {"tests/conftest.py": swap})) == {"test_weakened"}


async def test_a_check_may_not_drop_a_program_from_its_target(repo, verdict_on):
    require("make", "apt install make")
    makefile = "test: size\n\tgrep -q median stats.py\nsize:\n\twc stats.py\n"
    for new, kinds in [
        (makefile + "more:\n\tls\n", set()),
        (makefile.replace("\twc", "\t-wc"), {"check_changed"}),
    ]:
        repo.commit({"Makefile": makefile})
        assert blocking(await verdict_on(repo, {"Makefile": new}, checks=["make test"])) == kinds
