"""Kills a released Gema0 with work in every phase, and has this one finish it, on SQLite and on Postgres.

./dev upgrade REVISION    # the release's commit; it needs the git history
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.checkout import FIXED_MEDIAN, MEDIAN_PROJECT, Checkout
from tests.support.postgres import postgres_server
from tests.support.server import TOKEN, Client, http_client, server_process
from tests.support.waiting import eventually

ROOT = Path(__file__).parent.parent
MIGRATIONS = "src/gema0/store/migrations/versions"
KEY = "a-key-that-was-sealed"
FIX = f"cat > stats.py <<'END'\n{FIXED_MEDIAN}END\n"
CHECK = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest"
ASKS = "printf 'Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n' > \"$GEMA0_REPORT\""


async def leave_work(admin: Client, repo: Checkout, hold: Path) -> tuple[dict[str, str], str]:
    """Returns a run for each phase, and the route of a plan that is half done."""
    waits = f"while test -e {hold}; do sleep 0.2; done\n"
    agents = {
        "fixer": FIX,
        "architect": f"{waits}printf '## Steps\\n1. Fix it.\\n'",
        "asker": f"if grep -q 'The mean'; then {FIX}else {ASKS}; fi",
        "quick": "touch first",
        "slow": f"{waits}touch second third",
    }
    for name, command in agents.items():
        await admin.post("agents", name=name, command=command)
    uses_key = f'{waits}test "$MY_KEY" = "$(echo {KEY[::-1]} | rev)" && {FIX}'
    await admin.post("agents", name="keyed", command=uses_key, api_key_env="MY_KEY", api_key=KEY)
    project = await admin.project_in(repo)
    options = {
        "done": {"agent": "fixer"},
        "blocked": {"agent": "asker"},
        "planning": {"agent": "fixer", "architect": "architect"},
        "executing": {"agent": "keyed"},
        "review": {"agent": "fixer", "checks": [f"if grep -q middle stats.py; then {waits}fi; {CHECK}"]},
    }
    runs, plan = {}, f"projects/{project['id']}/plan"
    for phase, own in options.items():
        new = {"project_id": project["id"], "goal": "Fix the median", "checks": [CHECK]} | own
        runs[phase] = (await admin.post("runs", **new))["id"]
    before: list[str] = []
    for title, agent in (("first", "quick"), ("second", "slow"), ("third", "fixer")):
        check = CHECK if agent == "fixer" else f"test -e {title}"
        before = [(await admin.post(plan, title=title, agent=agent, checks=[check], depends_on=before))["id"]]
    await admin.post(f"{plan}/run")

    async def is_in_place() -> bool:
        now = {phase: await admin.get(f"runs/{key}") for phase, key in runs.items()}
        statuses = [item["status"] for item in await admin.items(plan)]
        is_planning = now["planning"]["action"] == "plan"
        return is_planning and all(run["phase"] == phase for phase, run in now.items()) and "done" in statuses

    await eventually(is_in_place)
    return runs, plan


async def finish(admin: Client, repo: Checkout, runs: dict[str, str], plan: str) -> None:
    assert (await admin.get(f"runs/{runs['blocked']}"))["cause"]["text"] == "Which median?"
    await admin.post(f"runs/{runs['blocked']}/resume", message="The mean of the middle two.")
    for phase, key in runs.items():
        run = await admin.at_rest({"id": key})
        assert run["phase"] == "done", run["detail"]
        assert (await admin.get(f"runs/{key}/receipt"))["problem"] is None
        print(f"  left in {phase}: {run['verdict']['proof']}")

    async def has_ended() -> bool:
        return (await admin.get(f"{plan}/run"))["status"] != "running"

    await eventually(has_ended)
    assert (digest := await admin.get(f"{plan}/run"))["status"] == "done", digest["text"]
    await admin.post(f"runs/{runs['done']}/accept")
    await admin.post(f"{plan}/run/accept")
    assert {"first", "second"} <= set(repo.files("main")) and repo.read("stats.py") == FIXED_MEDIAN
    print("  the plan and the run that was done are merged")


async def upgrade(place: Path, released: Path, variables: dict[str, str]) -> None:
    repo = Checkout.create(place / "repo", MEDIAN_PROJECT)
    (hold := place / "hold").touch()
    env = variables | {"GEMA0_HOME": str(place / "home"), "GEMA0_SANDBOX": "off", "GEMA0_CAPACITY": "8"}
    env["GEMA0_PARALLEL_CHECKS"] = "true"  # Or the check that is held in review would hold up all others.
    with server_process(place, env=env | {"PYTHONPATH": str(released / "src")}) as server:
        async with http_client(server.url) as http:
            admin = Client(http, TOKEN)
            runs, plan = await leave_work(admin, repo, hold)
            print(
                "  left by revision", max((released / MIGRATIONS).glob("0*.py")).name[:4], "of the database"
            )
        server.process.kill()
    await asyncio.sleep(1)  # Its agents are ended for it.
    hold.unlink()
    with server_process(place, env=env) as server:
        async with http_client(server.url) as http:
            await finish(Client(http, TOKEN), repo, runs, plan)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, postgres_server() as postgres:
        archive = subprocess.check_output(["git", "archive", sys.argv[1], "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        Path(folder, "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        os.environ["GIT_CONFIG_GLOBAL"] = f"{folder}/gitconfig"
        for name, own in (("SQLite", {}), ("Postgres", {"GEMA0_DATABASE_URL": postgres.new_database()})):
            print(name, flush=True)
            asyncio.run(upgrade(Path(folder, name), Path(folder), own))
