"""What a person can look at after a run: its attachments, and the application with its work."""

import json
import shutil
import signal
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest

from gema0.loop.attachments import LARGEST_FILE, MOST_FILES
from gema0.service.admin import retention
from gema0.service.installation import open_installation
from tests.support import website
from tests.support.checkout import Checkout
from tests.support.command_line import gema0, gema0_json, in_background, processes_with
from tests.support.runs import run
from tests.support.scripts import CHURN, FIX, script, write
from tests.support.server import running_server

ATTACHED = "(folder := notes / 'attachments').mkdir(exist_ok=True)\n"
PICTURE = b"\x89PNG\r\n\x1a\n\0" + bytes(range(256)) * 400
RENAME = write("index.html", "<h1>Market</h1>")


def attach(name, content):
    return f"{ATTACHED}(folder / {name!r}).write_bytes({content})\n"


def contents(attachments):
    return {each["name"]: Path(each["path"]).read_bytes() for each in attachments}


@pytest.fixture
def shop(tmp_path):
    return Checkout.create(tmp_path / "my shöp", website.FILES)


@pytest.mark.both_databases
async def test_an_agents_files_outlive_its_tree_and_its_machine(repo, home, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "a-made-up-token")
    (outside := tmp_path / "private.txt").write_text("Not the agent's")
    first = CHURN + attach("log.txt", b"Draft") + attach("large.bin", f"bytes({LARGEST_FILE + 1})")
    second = attach("log.txt", b"Key: a-made-up-token") + attach("page.svg", b"<svg onload='alert(1)'/>")
    second += attach("shot é.png", r"b'\x89PNG\r\n\x1a\n\0' + bytes(range(256)) * 400")
    second += f"(folder / 'link').symlink_to({str(outside)!r}); os.mkfifo(folder / 'pipe')\n"
    done = await run(repo, first, second + FIX)
    gema0(repo.path, "accept", done.id)
    gema0(repo.path, "backup", backup := tmp_path / "backup.zip", "--with-key")
    assert not Path(done.notes_dir).exists()

    elsewhere = {"GEMA0_HOME": str(tmp_path / "elsewhere"), "GEMA0_DATABASE_URL": ""}
    gema0(repo.path, "restore", backup, env=elsewhere)
    shutil.rmtree(home / "attachments")
    kept = contents(gema0_json(repo.path, "status", done.id, env=elsewhere)["attachments"])
    assert kept.pop("not-kept.txt").decode().splitlines()[1:] == [
        "large.bin: it is larger than 10 MiB",
        "link: it is not a regular file",
        "pipe: it is not a regular file",
    ]
    assert kept == {
        "log.txt": b"Key: [secret]",
        "page.svg": b"<svg onload='alert(1)'/>",
        "shot é.png": PICTURE,
    }
    assert len(gema0_json(repo.path, "receipt", done.id)["receipt"]["attachments"]) == 4

    paths = {each.name: f"runs/{done.id}/attachments/{each.key}" for each in done.attachments}
    async with running_server() as admin:
        shot, svg = [await admin.send("GET", paths[name]) for name in ("shot é.png", "page.svg")]
        assert (shot.content, shot.headers["content-type"]) == (PICTURE, "image/png")
        assert svg.headers["content-type"].startswith("text/plain")
        assert svg.headers["content-security-policy"].startswith("sandbox")
        monkeypatch.setenv("GEMA0_KEEP_ATTACHMENTS_DAYS", "1e-9")
        async with open_installation() as app:
            await retention.apply(app)
        assert "expired" in await admin.refused("GET", paths["log.txt"])


async def test_files_past_the_limit_are_named_and_a_linked_folder_is_not_followed(repo, tmp_path):
    many = ATTACHED + f"for n in range({MOST_FILES + 1}): (folder / f'{{n:02}}.txt').write_text(str(n))\n"
    kept = contents(map(dict, (await run(repo, many + FIX)).attachments))
    assert len(kept) == MOST_FILES + 1 and b"20.txt: a run keeps at most 20 files" in kept["not-kept.txt"]
    linked = await run(repo, f"(notes / 'attachments').symlink_to({str(repo.path)!r})\n" + FIX)
    assert [each.name for each in linked.attachments] == ["not-kept.txt"]


@pytest.mark.parametrize("sandbox", ["auto", "off"])
async def test_preview_serves_the_work_of_an_accepted_run_until_it_is_stopped(
    shop, home, monkeypatch, sandbox
):
    monkeypatch.setenv("GEMA0_SANDBOX", sandbox)
    done = await run(shop, RENAME, checks=["true"])
    gema0(shop.path, "accept", done.id)
    shop.commit({"index.html": "Later"})
    marker = f"preview-{done.id}"
    with in_background(shop.path, "preview", "--json", "--preview", f"{website.PREVIEW} {marker}") as process:
        try:
            url = json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")["url"]
            assert httpx2.get(url, trust_env=False).text == "<h1>Market</h1>"
            headers = {"Cookie": "gema0_login=mine; basket=1", "Origin": url.rstrip("/")}
            answer = httpx2.post(url, content="One", headers=headers, trust_env=False)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    seen = answer.json()
    assert (seen["sent"], seen["cookie"], seen["origin"]) == ("One", "basket=1", f"http://{seen['host']}")
    assert answer.headers.get_list("set-cookie") == ["basket=2"]
    assert not processes_with(marker) and not list((home / "scratch").iterdir())
    assert not list(home.glob("cache/trees/*"))
    assert not shop.git("status", "--porcelain")
    failed = gema0(shop.path, "preview", "--preview", "echo No such module; exit 3", status=2).stderr
    assert "exited with 3" in failed and "No such module" in failed


async def test_the_servers_preview_answers_only_to_its_own_name(shop):
    async with running_server(worker=True) as admin:
        await admin.post("agents", name="renamer", command=script(RENAME))
        project = await admin.project_in(shop)
        done = await admin.at_rest(
            await admin.post("runs", project_id=project["id"], goal="Rename", agent="renamer")
        )
        route = f"runs/{done['id']}/preview"
        assert done["has_preview"] and await admin.get(route) is None
        preview = await admin.post(route)
        assert await admin.get(route) == preview
        address = urlsplit(preview["url"])
        direct = f"http://127.0.0.1:{address.port}/"
        assert (await admin.http.get(direct, headers={"Host": address.netloc})).text == "<h1>Market</h1>"
        assert (await admin.http.get(direct)).status_code == 403
        await admin.call("DELETE", route)
        with pytest.raises(httpx2.ConnectError):
            await admin.http.get(direct)


def test_the_preview_is_detected_and_verify_says_why_a_program_did_not_start(tmp_path):
    site = Checkout.create(tmp_path / "site", {"index.html": "<h1>Shop</h1>"})
    check = "echo 'Error: no usable sandbox'; echo Bye; exit 1"
    said = gema0(site.path, "verify", "--base", "HEAD", "--check", check, status=3).stderr
    assert "says: Error: no usable sandbox" in said
    gema0(site.path, "init")
    assert 'preview = "python3 -m http.server $GEMA0_PORT' in site.read("gema0.toml")
