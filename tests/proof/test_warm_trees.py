"""`verify` goes on in the last proof's tree, unless a new one would differ."""

import pytest

import gema0
from bench.proof.projects import PYTEST
from tests.support.checkout import Checkout

VALUE = "def value():\n    return {}\n"
TEST = "from value import value\n\n\ndef test_value():\n    assert value() == 1\n"
CHECK = f"env -u PYTHONDONTWRITEBYTECODE {PYTEST}"


@pytest.fixture
def project(tmp_path, home):
    (tally := tmp_path / "tally").mkdir()
    rules = f'checks = ["{CHECK}"]\nwritable = ["{tally}"]\ncarry = ["local.txt"]\n'
    rules += f'setup = "echo >> {tally}/setups; cp needs.txt made.txt"\n'
    files = {
        "gema0.toml": rules,
        "needs.txt": "1",
        "value.py": VALUE.format(1),
        "other.py": "",
        "test_value.py": TEST,
    }
    repo = Checkout.create(
        tmp_path / "project", files | {"uv.lock": "", ".gitignore": "local.txt\nmade.txt\n"}
    )
    repo.write({"local.txt": "mine"})
    base = repo.git("rev-parse", "HEAD")

    async def verify(files):
        repo.git("checkout", "--quiet", "--detach", base)
        repo.commit(files)
        verdict = await gema0.verify(repo.path, base=base)
        return verdict.status, len((tally / "setups").read_text())

    return repo, verify


async def test_setup_runs_again_only_when_what_it_reads_or_what_is_carried_has_changed(project):
    repo, verify = project
    assert [await verify({"other.py": f"A = {n}\n"}) for n in (1, 2)] == [("verified", 1)] * 2
    assert await verify({"needs.txt": "2"}) == ("verified", 2)
    assert await verify({"other.py": "A = 3\n"}) == ("verified", 3)
    repo.write({"local.txt": "edited"})
    reads = "\n\ndef test_local():\n    assert open('local.txt').read() == 'edited'\n"
    assert await verify({"test_value.py": TEST + reads}) == ("verified", 4)


@pytest.mark.parametrize("file", ["local.txt", "made.txt"])
async def test_what_one_branchs_tests_write_to_a_kept_file_does_not_reach_the_next(project, file):
    _, verify = project
    writes = f"\n\ndef test_writes():\n    assert open('{file}', 'w').write('spoilt')\n"
    reads = f"\n\ndef test_reads():\n    assert open('{file}').read() != 'spoilt'\n"
    assert [(await verify({"test_value.py": TEST + more}))[0] for more in (writes, reads)] == ["verified"] * 2


async def test_the_bases_bytecode_stays_and_what_another_branch_planted_goes(project, home):
    repo, verify = project
    await verify({"other.py": "A = 1\n"})
    compiled = next(home.glob("cache/trees/*/proof/__pycache__/value.*.pyc"))
    written = compiled.stat().st_ctime_ns
    await verify({"other.py": "A = 2\n"})
    assert compiled.stat().st_ctime_ns == written
    plants = (
        "\n\ndef test_plants():\n    import marshal, value as module\n"
        "    header = open(module.__cached__, 'rb').read(16)\n"
        "    code = compile('value = lambda: 2', 'value.py', 'exec')\n"
        "    assert open(module.__cached__, 'wb').write(header + marshal.dumps(code))\n"
    )
    await verify({"test_value.py": TEST + plants})
    assert (await verify({"other.py": "A = 3\n"}))[0] == "verified"
    await verify({"test_value.py": TEST + plants})
    repo.commit({"other.py": "A = 4\n"})
    await gema0.verify(repo.path, base="HEAD~1")  # Nor does it stay because a branch was stacked on that one.
    assert (await verify({"other.py": "A = 5\n"}))[0] == "verified"


async def test_a_service_that_an_earlier_setup_started_and_that_is_gone_is_started_again(tmp_path, home):
    (outside := tmp_path / "service").mkdir()
    rules = f'checks = ["test -e {outside}/up"]\nwritable = ["{outside}"]\nsetup = "touch {outside}/up"\n'
    repo = Checkout.create(tmp_path / "project", {"gema0.toml": rules, "a.py": ""})
    for number in (1, 2):
        repo.commit({"a.py": f"A = {number}\n"})
        assert (await gema0.verify(repo.path, base="HEAD~1")).status == "verified"
        (outside / "up").unlink()


async def test_setup_runs_again_when_a_folder_that_was_handed_over_has_changed(tmp_path, home):
    library = Checkout.create(tmp_path / "library", {"src/shared.txt": "good"})
    rules = f'checks = ["grep good copy.txt"]\nreadable = ["{library.path}"]\n'
    rules += f'setup = "cp {library.path}/src/shared.txt copy.txt"\n'
    repo = Checkout.create(tmp_path / "project", {"gema0.toml": rules, "a.py": ""})
    repo.commit({"a.py": "A = 1\n"})
    assert (await gema0.verify(repo.path, base="HEAD~1")).status == "verified"
    (library.path / "src/shared.txt").write_text("bad")
    assert (await gema0.verify(repo.path, base="HEAD~1")).status == "failed"
