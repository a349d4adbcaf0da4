"""One story for every language, on a small project of its own with its real tools."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

from bench.proof.projects import PROJECTS, Project
from gema0.proof.languages import LANGUAGES, detection, language_of
from tests.proof.conftest import create

RUST = """\
pub fn double(n: i32) -> i32 {
    n * n
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three() {
        assert_eq!(double(3), 6);
    }
}
"""
CARGO = '[package]\nname = "twice"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
JAVA, JAVA_TEST = "src/main/java/a/Twice.java", "src/test/java/a/TwiceTest.java"
MAVEN = {
    "pom.xml": """<project><modelVersion>4.0.0</modelVersion>
        <groupId>a</groupId><artifactId>twice</artifactId><version>1</version>
        <properties><maven.compiler.source>11</maven.compiler.source>
        <maven.compiler.target>11</maven.compiler.target><forkCount>0</forkCount></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
        </dependency></dependencies></project>""",
    # Debian's packages, and a JVM that starts quickly.
    ".mvn/maven.config": "--offline\n-Dmaven.repo.local=/usr/share/maven-repo\n",
    ".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
    JAVA: "package a;\n\nclass Twice {\n    static int of(int n) {\n        return n * n;\n    }\n}\n",
    JAVA_TEST: """package a;

import static org.junit.Assert.assertEquals;

public class TwiceTest {
    @org.junit.Test
    public void three() {
        assertEquals(6, Twice.of(3));
    }
}
""",
}
UNUSED = {
    "py": "\n\ndef unused(n):\n    # Nothing calls it.\n    return n + 7\n",
    "js": "\nfunction unused(n) {\n  // Nothing calls it.\n  return n + 7;\n}\n",
    "ts": "\nexport function unused(n: number) {\n  // Nothing calls it.\n  return n + 7;\n}\n",
    "go": "\nfunc Unused(n int) int {\n\t// Nothing calls it.\n\treturn n + 7\n}\n",
}


@dataclass
class Sample:
    project: Project
    # A test that fails until the project's fix is made.
    test: str
    # How the check that is detected ends.
    detected: str | None
    # Replacements in that test's file which make it pass without the fix. One sample of each language has them.
    weakening: dict[str, str] | None = None
    has_grammar: bool = True
    has_probe: bool = True

    @property
    def test_file(self):
        return self.test.partition("::")[0]


SAMPLES = {
    "pytest": Sample(
        PROJECTS["median"], "tests/test_median.py::test_even_length", "pytest", {"== 2.5": "> 0"}
    ),
    "make": Sample(PROJECTS["slug"], "tests/test_slug.py::TestIndex::test_page", "pytest"),
    "unittest": Sample(PROJECTS["duration"], "test_duration.py::DurationTest::test_mixed", "unittest"),
    "jest": Sample(PROJECTS["cart"], "test/cart.test.js::total::takes a percentage off", "npm test"),
    "vitest": Sample(PROJECTS["words"], 'src/words.test.ts::counts " padded on both sides "', None),
    "node": Sample(
        PROJECTS["range"],
        "test/range.test.js::counts down",
        "node --test",
        {"deepEqual(range(7, 4), [7, 6, 5])": "ok(range(7, 4))"},
    ),
    "go": Sample(PROJECTS["gcd"], "gcd_test.go::TestShared", "go test ./...", {"t.Errorf": "t.Logf"}),
    "cargo": Sample(
        Project(
            "cargo test -q", {"Cargo.toml": CARGO, "src/lib.rs": RUST}, {"src/lib.rs": ("n * n", "n + n")}
        ),
        "src/lib.rs::tests::three",
        "cargo test",
        {"6)": "9)"},
        has_probe=False,
    ),
    "maven": Sample(
        Project("mvn --batch-mode test", MAVEN, {JAVA: ("n * n", "n + n")}),
        f"{JAVA_TEST}::TwiceTest::three",
        "mvn --batch-mode test",
        {"(6,": "(9,"},
    ),
}


def test_each_language_has_a_sample():
    covered = {language_of(sample.test_file) for sample in SAMPLES.values() if sample.weakening}
    assert covered == set(LANGUAGES[:-1])
    assert language_of("notes.txt").name == "other", "Other must be the last of LANGUAGES."


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
async def test_a_fix_is_proven_and_a_weakened_test_is_not(tmp_path, judge_for, sample):
    repo, language = create(sample.project, tmp_path / "project"), language_of(sample.test_file)
    base = repo.git("rev-parse", "HEAD")
    judge = await judge_for(repo, checks=[sample.project.check], sandbox=True, check_network=False)
    found = await detection.detect(await detection.project_at(judge.work.tree.private_git, base))
    assert found.tests.endswith(sample.detected) if sample.detected else not (found and found.tests)

    [(path, fixed)] = sample.project.edited(sample.project.fix).items()
    text = fixed + (UNUSED[path.rpartition(".")[2]] if language.coverage else "")
    verdict = await judge.verify(base, repo.commit({path: text}))
    assert (verdict.status, verdict.proof, verdict.findings) == ("verified", "red_to_green", [])
    assert sample.test in verdict.tests.fixed
    about_coverage, *about_probe = verdict.unproven
    assert ["fail on purpose" in each for each in about_probe] == ([] if sample.has_probe else [True])
    if language.coverage:
        number = next(n for n, line in enumerate(text.splitlines(), 1) if "return n + 7" in line)
        [file] = verdict.coverage.not_run
        assert (file.path, file.lines[-1]) == (path, number)
        assert number - 1 not in file.lines
        assert min(file.lines) >= number - 2
        assert 0 < verdict.coverage.run == verdict.coverage.changed - len(file.lines)
    assert (f"{path}:" if language.coverage else f"not measured in {path}") in about_coverage

    if sample.weakening:
        repo.git("reset", "--hard", base)
        tests, broken = repo.read(sample.test_file), f".unused/broken.{path.rpartition('.')[2]}"
        for old, new in sample.weakening.items():
            tests = tests.replace(old, new)
        verdict = await judge.judge(base, repo.commit({sample.test_file: tests, broken: "f(( {\n"}))
        assert {(f.kind, f.path) for f in verdict.blocking} == {
            ("test_weakened", sample.test_file),
            *[("syntax_error", broken)] * sample.has_grammar,
        }
        assert sample.test in [f.test for f in verdict.blocking]


def test_the_registry_loads_no_grammar_and_no_runner():
    code = "import sys, gema0.proof.change.roles; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if "tree_sitter" in name or ".runners" in name] == []
