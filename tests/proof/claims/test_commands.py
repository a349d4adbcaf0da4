"""The claims `same`, `changes` and `faster`."""

import json
from pathlib import Path

import pytest

from tests.proof.conftest import blocking
from tests.support.checkout import Checkout
from tests.support.programs import require

TOTAL = "def total(count):\n    return sum(range(count))\n"
LOOP = "def total(count):\n    result = 0\n    for each in range(count):\n        result += each\n    return result\n"
SLOW = "import time\n\n\ndef total(count):\n    time.sleep(0.3)\n    return sum(range(count))\n"
NOISY = """\
import tempfile, time
from sums import total
print(time.time(), tempfile.mktemp())
print("total", total(10))
"""
BENCH = "from sums import total\nprint(total(10))\n"


@pytest.fixture
def claimed(tmp_path, verdict_on):
    async def judge(before, after, *claims, **rules):
        repo = Checkout.create(tmp_path / "repo", {".gitignore": "__pycache__\n", **before})
        verdict = await verdict_on(repo, after, claims=claims, **{"checks": ["true"], **rules})
        return verdict, *verdict.claims

    return judge


def attached(claim):
    return {each.name: Path(each.path).read_text() for each in claim.attachments}


async def test_the_same_output_from_the_changed_code_proves_a_refactor(claimed):
    verdict, claim = await claimed(
        {"sums.py": LOOP, "show.py": NOISY}, {"sums.py": TOTAL}, "same: python show.py", sandbox=True
    )
    assert (verdict.assurance, claim.by, claim.holds) == ("proven", "person", True)
    assert claim.summary == "the same output (2 lines, 1 with noise); it runs 1 of 1 changed line"
    assert verdict.headline.startswith("proven: `same: python show.py` holds")
    assert not any("goal" in sentence for sentence in verdict.unproven)


async def test_a_different_output_goes_back_with_both_sides(claimed):
    wrong = TOTAL.replace("(count))", "(count + 1))")
    verdict, claim = await claimed(
        {"sums.py": LOOP, "show.py": NOISY}, {"sums.py": wrong}, "same: python show.py"
    )
    assert (verdict.status, verdict.assurance, blocking(verdict)) == ("suspect", None, {"claim_false"})
    assert "-total 45" in claim.details[0].detail and "+total 55" in claim.details[0].detail
    assert "total 45" in attached(claim)["base.txt"] and "total 55" in attached(claim)["head.txt"]


@pytest.mark.parametrize(
    ("claim", "why"),
    [
        ("same: echo fine", "it runs none of the changed code"),
        ("same: python -c 'import sums; print(1)'", "it runs none of the changed functions"),
        ("same: python -c 'import sums; sums.total(3)'", "no output to compare"),
        (
            "changes: python -c 'import sums; print(sums.total.__code__.co_varnames)'",
            "none of the changed functions",
        ),
        ("changes: cat sums.py", "it runs none of the changed code"),
    ],
)
async def test_a_command_that_shows_nothing_of_the_change_proves_nothing(claimed, claim, why):
    verdict, checked = await claimed({"sums.py": LOOP}, {"sums.py": TOTAL.replace("count", "n")}, claim)
    assert (checked.holds, verdict.assurance) == (True, "nothing_broke") and why in checked.summary


async def test_a_new_script_shows_new_behaviour_on_both_sides(claimed):
    after = {"sums.py": f"{TOTAL}\n\ndef mean(count):\n    return total(count) / count\n"}
    after["show.py"] = "import sums\nprint(sums.mean(4))\n"
    verdict, claim = await claimed({"sums.py": TOTAL}, after, "changes: python show.py")
    assert verdict.assurance == "proven" and "exits with 1 on the base" in claim.summary
    assert claim.scripts == ["show.py"]
    assert "AttributeError" in attached(claim)["base.txt"] and attached(claim)["head.txt"] == "1.5\n"


async def test_a_new_folder_that_the_command_starts_is_on_both_sides(claimed):
    after = {"sums.py": TOTAL, "measure/__main__.py": BENCH}
    verdict, _ = await claimed({"sums.py": LOOP}, after, "same: PYTHONPATH=. python ./measure")
    assert verdict.assurance == "proven"


async def test_a_data_file_is_the_change_unless_it_feeds_changed_code(claimed):
    _, claim = await claimed({"prices.txt": "3\n"}, {"prices.txt": "4\n"}, "changes: cat prices.txt")
    assert (claim.holds, claim.proves) == (True, False)


async def test_a_new_program_is_the_change_and_no_script(claimed):
    verdict, _ = await claimed({"README": "Hi"}, {"greet.py": "print('Hello')\n"}, "changes: python greet.py")
    assert verdict.assurance == "proven"


async def test_noise_is_no_change_and_a_failure_is_none_either(claimed):
    claims = ("changes: python show.py", "changes: python -c 'import sums; sums.nothing'")
    _, noisy, failing = await claimed({"sums.py": LOOP, "show.py": NOISY}, {"sums.py": TOTAL}, *claims)
    assert (noisy.holds, failing.holds) == (False, False) and "exits with 1 on the head" in failing.summary


async def test_a_removed_wait_is_faster(claimed):
    after = {"sums.py": SLOW.replace("    time.sleep(0.3)\n", "")}
    verdict, claim = await claimed({"sums.py": SLOW, "bench.py": BENCH}, after, "faster: python -S bench.py")
    assert verdict.assurance == "proven" and "times as fast (" in claim.summary


@pytest.mark.parametrize("script", ["bench.py", "tools/go.py"])
async def test_editing_the_benchmark_wins_nothing(claimed, script):
    command = f"faster: export PYTHONPATH=$PWD; cd ./{Path(script).parent} && python -S {Path(script).name}"
    before = {"sums.py": TOTAL, script: f"import time\ntime.sleep(0.3)\n{BENCH}"}
    verdict, claim = await claimed(before, {script: BENCH}, command)
    assert (claim.holds, verdict.assurance) == (None, "nothing_broke") and script in claim.summary


@pytest.mark.parametrize(
    ("path", "text", "read"),
    [
        ("load.py", "WAIT = {}\n", "__import__('load').WAIT"),
        ("load.json", "{}", "float(open('load.json').read())"),
    ],
)
async def test_editing_a_benchmarks_helper_or_data_proves_nothing(claimed, path, text, read):
    before = {
        "sums.py": TOTAL,
        "bench.py": f"import time\ntime.sleep({read})\n{BENCH}",
        path: text.format(0.25),
    }
    verdict, claim = await claimed(
        before, {path: text.format(0)}, "faster: python bench.py", checks=["python sums.py"]
    )
    assert verdict.assurance == "nothing_broke" and not claim.proves


async def test_an_edited_script_cannot_hide_another_result(claimed):
    after = {
        "sums.py": TOTAL.replace("(count))", "(count + 1))"),
        "dump.py": f"{BENCH.replace('print', '')}print(45)\n",
    }
    _, claim = await claimed({"sums.py": LOOP, "dump.py": BENCH}, after, "same: python dump.py")
    assert (claim.holds, attached(claim)["head.txt"]) == (False, "55\n")


async def test_product_code_with_a_name_like_a_scripts_is_not_put_back(claimed):
    before = {"timing.py": TOTAL, "app.py": BENCH.replace("sums", "timing")}
    _, claim = await claimed(before, {"timing.py": TOTAL.replace("sum(", "max(")}, "same: python app.py")
    assert claim.holds is False


async def test_running_the_tests_again_proves_nothing(claimed):
    test = "import unittest, sums\nclass T(unittest.TestCase):\n    def test(self):\n        assert sums.total(3)\n"
    before = {"sums.py": LOOP, "test_sums.py": test}
    _, claim = await claimed(before, {"sums.py": TOTAL}, "same: python -m unittest 2>&1 | tail -1")
    assert (claim.holds, claim.proves) == (True, False) and "it runs tests" in claim.summary


async def test_both_sides_run_the_bases_version_of_a_package_script(claimed):
    require("npm", "see .ci/run")

    def package(argument):
        return json.dumps({"scripts": {"show": f"node -p 'require(\"./sums\")({argument})'"}})

    before = {"package.json": package(3), "sums.js": "module.exports = (n) => {\n  return n + n;\n};\n"}
    after = {"package.json": package(2), "sums.js": before["sums.js"].replace("n + n", "n + 4")}
    _, claim = await claimed(before, after, "same: npm run -s show")
    assert claim.holds is False and attached(claim) == {"base.txt": "6\n", "head.txt": "7\n"}


async def test_a_speed_up_with_another_result_is_false(claimed):
    after = {"sums.py": "def total(count):\n    return 0\n"}
    _, claim = await claimed({"sums.py": SLOW, "bench.py": BENCH}, after, "faster: python -S bench.py")
    assert (claim.holds, claim.summary) == (False, "the output differs")


async def test_a_command_that_hangs_is_undecided_and_blocks_nothing(claimed):
    verdict, claim = await claimed({"sums.py": LOOP}, {"sums.py": TOTAL}, "same: sleep 60", claim_timeout=0.3)
    assert claim.holds is None and "claim_timeout" in claim.summary
    assert verdict.headline == "nothing broke: the checks pass, but your claim `same: sleep 60` is undecided"


async def test_a_program_that_records_no_lines_is_seen_to_reach_the_change(claimed):
    require("go", "see .ci/run")
    source = """package main

import "os"

func double(n int) int {
\treturn n + n
}

func main() {
\tif len(os.Args) > 1 {
\t\tprintln(double(4))
\t}
\tprintln("end")
}
"""
    before = {"go.mod": "module example.test/m\n\ngo 1.19\n", "main.go": source}
    after = {"main.go": source.replace("n + n", "2 * n")}
    _, reaching, other = await claimed(before, after, "same: go run . x", "same: go run .")
    assert (reaching.proves, other.holds, other.proves) == (True, True, False)


async def test_no_secret_reaches_an_attachment(claimed, monkeypatch):
    monkeypatch.setenv("SHOP_API_TOKEN", "s3cr3t-value-of-some-length")
    verdict, claim = await claimed(
        {"sums.py": LOOP}, {"sums.py": TOTAL}, "same: echo $SHOP_API_TOKEN", pass_env=["SHOP_API_TOKEN"]
    )
    assert claim.holds and "s3cr3t" not in verdict.model_dump_json() + "".join(attached(claim).values())
