import pytest

from gema0.proof.languages import parse
from gema0.proof.source.test_functions import find

GO = "package p\nfunc idle(t *testing.T) {}\nfunc TestSum(tt *testing.T) {\n%s\n}\n"
PYTHON = "class Sums(TestCase):\n    def test_sum(self, tmp_path):\n        %s\n"
NODE = "test('sum', (t) => { %s })\n"
JAVA = "class SumTest {\n@Test void sum() { %s }\nvoid same(int n) { assertEquals(3, n); }\n}"
INHERITING = "class SumTest extends Cases {\n@Test void sum() { %s }\n}"
EXPECTING = "class SumTest {\n@Test(expected = Overflow.class) void sum() { %s }\n}"
KOTLIN = "class SumTest {\n@Test fun `a sum`() {\n%s\n}\n}\n"
FILES = {
    **dict.fromkeys((JAVA, INHERITING, EXPECTING), "SumTest.java::SumTest::sum"),
    KOTLIN: "SumTest.kt::SumTest::a sum",
    GO: "a_test.go::TestSum",
    PYTHON: "test_a.py::Sums::test_sum",
    NODE: "a.test.js::sum",
}


@pytest.mark.parametrize(
    ("file", "body", "asserts"),
    [
        (GO, "table{{Sum(1, 2), 3}}.validate(tt)", True),
        (GO, "golden.Compare(tt, Sum(1, 2))", True),
        (GO, "Sum(1, 2)", False),
        (GO, "idle(tt)", False),
        (GO, "fmt.Println(tt, Sum(1, 2))", False),
        (GO, "return\ngolden.Compare(tt, Sum(1, 2))", False),
        (PYTHON, "run_cases(self, add)", True),
        (PYTHON, "save(tmp_path)", False),
        (PYTHON, "print(self)", False),
        (NODE, "runCases(t, add)", True),
        (NODE, "console.log(t, add(1, 2))", False),
        (JAVA, "same(add(1, 2));", True),
        (JAVA, "assertThat(add(1, 2)).isEqualTo(3);", True),
        (JAVA, "add(1, 2);", False),
        (JAVA, "assertThat(add(1, 2));", False),
        (JAVA, "add(1, 2); Assertions.assertTrue(true);", False),
        (JAVA, "int n = add(1, 2); assertEquals(n, n);", False),
        (INHERITING, "roundTrip(add(1, 2));", True),
        (EXPECTING, "add(MAX, 1);", True),
        (KOTLIN, "add(1, 2) shouldBe 3", True),
        (KOTLIN, "assertEquals(3, 1.plusTwo())", True),
        (KOTLIN, "println(add(1, 2))", False),
    ],
)
def test_a_test_may_leave_its_assertions_to_a_helper_in_another_file(file, body, asserts):
    source = parse(FILES[file].partition("::")[0], (file % body).encode())
    [function] = find(source, FILES[file])
    assert function.asserts is asserts
