"""Records this release in tests/release/<version>/, for every later one to be tested against.

Run it with `./dev freeze`. It uses the real server and commands, with a shell script as the agent.
"""

import asyncio
import json
import os
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.support.checkout import FIXED_MEDIAN, MEDIAN_PROJECT, Checkout
from tests.support.command_line import gema0
from tests.support.model_server import ModelServer
from tests.support.server import TOKEN, Client, http_client, server_process
from tests.support.waiting import eventually
from tools import manual

ROOT = Path(__file__).parent.parent
RELEASES = ROOT / "tests" / "release"
# What is stored holds paths, so they are the same on every machine.
PLACE = Path("/tmp/gema0-release")
SECRET_KEY, PASSWORD = "the key of this fixture", "the password of this fixture"
AGENTS = {
    "fixer": f"cat > stats.py <<'END'\n{FIXED_MEDIAN}END\necho Fixed.",
    "asker": "printf 'Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n' > \"$GEMA0_REPORT\"",
    "toucher": "touch planned",
}
CHECK = "grep -q middle stats.py"


async def populate(admin: Client, repo: Checkout, model: ModelServer) -> None:
    """Stores some of everything."""
    for name, command in AGENTS.items():
        await admin.post("agents", name=name, command=command)
    await admin.post(
        "agents", name="helper", model="scripted", base_url=f"{model.url}/v1", api_key="not-a-real-key"
    )
    await admin.post("ssh-keys", name="deploy", agents=["fixer"])
    project = await admin.project_in(
        repo, name="Статистика", invariants=["No new dependencies"], icon="flask"
    )
    here, member = f"projects/{project['id']}", await admin.user("member", password=PASSWORD)
    await admin.put(f"{here}/members/{member.id}", role="edit")
    await admin.post(f"{here}/repos/rescan")
    item = await admin.post(f"{here}/plan", title="Plan", agent="toucher", checks=["test -e planned"])

    async def plan_has_ended() -> bool:
        return (await admin.get(f"{here}/plan/run"))["status"] != "running"

    await admin.post(f"{here}/plan/run")
    await eventually(plan_has_ended)
    await admin.post(f"{here}/plan", title="Later", priority="low", depends_on=[item["id"]])
    params = {"project_id": project["id"], "goal": "Fix the median"}
    done, _ = [
        (await admin.at_rest(await admin.post("runs", **params, agent=agent, checks=[check])))["id"]
        for agent, check in (("fixer", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest"), ("asker", CHECK))
    ]
    await admin.post(f"runs/{done}/resume", message="Add a note.", agent="toucher")
    await admin.at_rest({"id": done})
    dropped = await admin.at_rest(await admin.post("runs", **params, agent="fixer", checks=[CHECK]))
    await admin.post(f"runs/{dropped['id']}/discard")
    session = await admin.post("sessions", title="A dialog", project_id=project["id"], agent="helper")
    model.script.append("It takes the upper value.")
    await admin.ask(session, "What is wrong with the median?")
    await admin.post(f"sessions/{session['id']}/todos", content="Look again", plan_item_id=item["id"])
    await admin.post(f"/api/chat?project_id={project['id']}", message="SAVE idea: Take the mean.")
    repo.git("init", "-q", "--bare", str(PLACE / "remote.git"))
    await admin.post(f"{here}/buses", url=str(PLACE / "remote.git"))
    await admin.put("autonomy", enabled=False)
    await admin.post("tasks", **params)


async def freeze(release: Path) -> None:
    repo = Checkout.create(PLACE / "repo", MEDIAN_PROJECT)
    with ModelServer() as model, server_process(PLACE) as server:
        async with http_client(server.url) as http:
            admin = Client(http, TOKEN)
            await populate(admin, repo, model)
    gema0(PLACE, "backup", release / "backup.zip")
    with closing(sqlite3.connect(PLACE / "home" / "gema0.db")) as database:
        (release / "database.sql").write_text("\n".join(database.iterdump()) + "\n")

    # The notes of a person who works by hand: one handoff made, and a task waiting.
    by_hand = Checkout.create(PLACE / "by-hand", MEDIAN_PROJECT | {"gema0.toml": f'checks = ["{CHECK}"]\n'})
    os.environ["GEMA0_HOME"] = str(PLACE / "another-home")
    gema0(by_hand.path, "init")
    by_hand.write({".gema0/10_step_current.md": "Fix the median.\n", "notes.txt": "A start\n"})
    by_hand.write({".gema0/20_agent_report.md": "## Status\npartial\n## Summary\nMade a start.\n"})
    gema0(by_hand.path, "handoff", status=3)
    by_hand.write({".gema0/queue/incoming/next.md": "---\npriority: high\n---\nAdd a mean.\n"})
    # Its .gitignore would hide it from this repository.
    shutil.copytree(by_hand.path / ".gema0", release / "notes", ignore=shutil.ignore_patterns(".gitignore"))


def freeze_manual(release: Path, root: Path = ROOT) -> None:
    """Only the last release's examples have to go on working."""
    for earlier in RELEASES.glob("*/manual.json"):
        earlier.unlink()
    (release / "manual.json").write_text(
        json.dumps(manual.examples(root), indent=1, ensure_ascii=False) + "\n"
    )


if __name__ == "__main__":
    folder = RELEASES / version("gema0")
    if folder.exists():
        raise SystemExit(
            f"error: {folder.name} is frozen already. Raise the version in pyproject.toml first."
        )
    if PLACE.exists():
        raise SystemExit(f"error: {PLACE} is in the way. If no other freeze is running, delete it.")
    PLACE.mkdir()
    folder.mkdir()
    (PLACE / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    os.environ.update(
        GEMA0_HOME=str(PLACE / "home"),
        GEMA0_SECRET_KEY=SECRET_KEY,
        GIT_CONFIG_GLOBAL=str(PLACE / "gitconfig"),
    )
    try:
        asyncio.run(freeze(folder))
    except BaseException:
        shutil.rmtree(folder)
        raise
    finally:
        shutil.rmtree(PLACE)
    if str(ROOT) in (folder / "database.sql").read_text():
        shutil.rmtree(folder)
        raise SystemExit(
            "error: the database holds a path of this machine. Keep it out of the checks' output."
        )
    freeze_manual(folder)
