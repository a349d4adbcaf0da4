import pytest

from gema0.proof.languages import language_of, parse
from gema0.proof.source.fault_sites import is_same_code, planted, respaced
from gema0.proof.steps.claims.planting.paths import find
from gema0.proof.steps.claims.planting.targets import targets_in

AROUND = {
    "a.py": "def f(a, b):\n    {}\n",
    "a.ts": "function f(a: number, b: number) {{\n  {}\n}}\n",
    "a.go": "package p\nfunc f(a, b int) (int, error) {{\n\t{}\n}}\n",
}


def best(path, code, known=None):
    """The description of the fault that the code's first line gets."""
    line = 3 if path == "a.go" else 2
    found = targets_in(path, AROUND[path].format(code).encode(), {line}, known)
    for target in found:
        assert all(planted(target.source, fault) for fault in target.site.faults)
    return next((fault.description for target in found for fault in target.site.faults), None)


@pytest.mark.parametrize(
    ("path", "code", "fault"),
    [
        ("a.py", "return a < b", "`a < b` as `a <= b`"),
        ("a.py", "return a or b", "`a or b` without `b`"),
        ("a.py", "return a[0x10]", "`a[0x10]` as `a[0x11]`"),
        ("a.py", "if a > b: b = a", "`a > b` never true"),
        ("a.py", "return 'é%s\\n' % a", "`'é%s\\n'` as `'Xé%s\\n'`"),
        ("a.py", "return a.strip(' ')", "`' '` as `'X'`"),
        ("a.py", "raise ValueError('too large')", "`raise ValueError('too large')` left out"),
        ("a.py", "with a: pass", "`a` left out"),
        ("a.py", "for x in a, b: pass", "`a, b` as empty"),
        ("a.py", "return a, *b", "`a, *b` as `None`"),
        ("a.py", "logger.info('got %d', 1)", None),
        ("a.py", '"""1 < 2"""', None),
        ("a.py", "c: Literal[1]", None),
        ("a.ts", "return a === b", "`a === b` as `a !== b`"),
        ("a.ts", "return a ?? b", "`a ?? b` without `b`"),
        ("a.ts", "return { a }", "`a` as `undefined`"),
        ("a.ts", "return /^a/.test(b)", "`^a` never matching"),
        ("a.ts", "if (a) g(); else h()", "`a` never true"),
        ("a.ts", "const c = require('c')", None),
        ("a.ts", "type T = 1 | 'a'", None),
        ("a.go", "return 0, g(a)", "`g(a)` as `nil`"),
        ("a.go", "return g(a)", "`g(a)` as zero values"),
        ("a.go", "c := g(a)", "`c` as a zero value"),
        ("a.go", "defer g(a)", "`defer g(a)` left out"),
        ("a.go", "for range g(a) { h() }", "the loop `range g(a)` left out"),
        ("a.go", "c := make([]int, 0, a+1)", "`make([]int, 0, a+1)` as `make([]int, 1, a+1)`"),
    ],
)
def test_a_line_gets_the_fault_that_is_hardest_to_notice(path, code, fault):
    assert best(path, code) == fault


def test_the_fault_goes_where_the_line_changed():
    assert best("a.py", "return a < b, g('new')", known="returna<b,g('old')") == "`'new'` as `'Xew'`"
    assert best("a.py", "raise KeyError(f'no {a}')", known="raiseKeyError('no'+a)").startswith(
        "`f'no {a}'` as"
    )


def test_a_fault_is_not_planted_where_it_would_not_parse():
    [target] = targets_in("a.py", b"match a:\n    case {'Xb': _, 'Qb': _}: pass\n", {2})

    assert planted(target.source, target.site.faults[0]) is None


@pytest.mark.parametrize("path", AROUND)
def test_the_run_without_a_fault_has_the_same_program_in_other_bytes(path):
    source = parse(path, AROUND[path].format('return g(a + b, "a b")').encode())

    other = respaced(source, language_of(path).faults, {2, 3}, "note")

    assert b'a  +  b,  "a b"' in other
    assert not parse(path, other).root.has_error
    assert is_same_code(source, parse(path, other.rstrip().rpartition(b"\n")[0]))


def test_indentation_is_code_and_a_docstring_is_not():
    def same(before, after):
        return is_same_code(parse("a.py", before), parse("a.py", after))

    assert not same(b"if a:\n    b()\n    c()\n", b"if a:\n    b()\nc()\n")
    assert same(b"def f():\n    b(1,2)\n", b'def f():\n    """Why."""\n    b(1, 2)  # How.\n')


FILES = ["main.py", "web/main.py", "web/src/a b.ts", "web/src/c.ts"]


@pytest.mark.parametrize(
    ("typed", "workdir", "files"),
    [
        ("./web/src/", "", FILES[2:]),
        (".", "", FILES),
        (".", "web", FILES[1:]),
        ("main.py", "web", ["web/main.py"]),
        ("../main.py", "web", ["main.py"]),
        ("web/src/c.ts", "web", FILES[3:]),
        ("web\\src\\c.ts", "", FILES[3:]),
        ('"web/src/a b.ts"', "", FILES[2:3]),
        ("main.py::run", "", ["main.py"]),
        ("main.py, web/src/c.ts", "", ["main.py", "web/src/c.ts"]),
        ("web/**/*.ts", "", FILES[2:]),
        ("./...", "", FILES),
    ],
)
def test_a_path_is_read_as_it_was_typed(typed, workdir, files):
    assert find(typed, FILES, workdir).files == set(files)


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("c.ts", 'Did you mean "web/src/c.ts"?'),
        ("../../elsewhere", "Give its path from"),
        ('""', "Give its path"),
    ],
)
def test_a_wrong_path_gets_a_remedy(typed, remedy):
    assert remedy in find(typed, FILES, "")
