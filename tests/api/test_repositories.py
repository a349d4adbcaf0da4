from pathlib import Path

import pytest

from tests.support.checkout import Checkout
from tests.support.command_line import gema0_json
from tests.support.git_servers import https_server, keygen, ssh_server
from tests.support.model_server import Call
from tests.support.ports import free_port
from tests.support.programs import require_sandbox

pytestmark = pytest.mark.both_databases

PASSPHRASE = "correct horse battery"


@pytest.fixture
def origin(repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "served" / "app.git"))
    return Checkout(tmp_path / "served" / "app.git")


async def new_project(admin):
    project = await admin.post("projects", name="App")
    return f"projects/{project['id']}/repos", Path(project["workspace"])


@pytest.mark.parametrize("mode", ["standalone", "managed"])
async def test_clone_fetch_and_push_over_ssh_with_a_passphrase_key(
    mode, server_in, repo, origin, tmp_path, home
):
    require_sandbox()
    admin = await server_in(mode)
    private = keygen(tmp_path / "id", "-t", "ed25519", "-a", "1", passphrase=PASSPHRASE)
    key = await admin.post(
        "ssh-keys", name="deploy", private_key=private, passphrase=PASSPHRASE, agents=["a"]
    )
    repos, workspace = await new_project(admin)
    with ssh_server(tmp_path / "sshd", key["public_key"], free_port()) as host:
        url = f"{host}{origin.path}"
        assert (await admin.refused("POST", f"{repos}/clone", url=url, agent="b")).startswith(
            "SSH_KEY_REQUIRED"
        )
        cloned = await admin.post(f"{repos}/clone", url=url, repo_path="libs/app", agent="a")
        assert (cloned["type"], cloned["url"], cloned["ssh_key_id"]) == ("ssh", url, key["id"])

        clone = Checkout(workspace / "libs/app")
        mine = clone.commit({"mine.txt": "1"})
        await admin.post(f"{repos}/{cloned['id']}/push")
        assert origin.git("rev-parse", "main") == mine

        theirs = repo.commit({"theirs.txt": "1"})
        repo.git("push", "-q", str(origin.path), "HEAD:refs/heads/side")
        await admin.post(f"{repos}/{cloned['id']}/fetch")
        assert clone.git("rev-parse", "origin/side") == theirs

    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert PASSPHRASE.encode() not in stored
    assert private.splitlines()[2].encode() not in stored


async def test_each_ssh_failure_has_its_own_message_and_leaves_nothing(admin, origin, tmp_path):
    private = keygen(tmp_path / "id", "-t", "ed25519", "-a", "1", passphrase=PASSPHRASE)
    wrong = await admin.refused("POST", "ssh-keys", name="k", private_key=private, passphrase="another")
    assert "passphrase is wrong" in wrong
    known = await admin.post("ssh-keys", name="known", agents=["a"])
    await admin.post("ssh-keys", name="stranger", agents=["b"])
    (repos, workspace), port = await new_project(admin), free_port()

    with ssh_server(tmp_path / "first", known["public_key"], port) as host:
        url = f"{host}{origin.path}"
        assert "refused the SSH key" in await admin.refused("POST", f"{repos}/clone", url=url, agent="b")
    with ssh_server(tmp_path / "second", known["public_key"], port):
        assert "host's key has changed" in await admin.refused("POST", f"{repos}/clone", url=url, agent="a")
    assert list(workspace.iterdir()) == await admin.items(repos) == []


async def test_a_public_https_clone_needs_no_key_and_reports_progress(admin, origin, monkeypatch):
    repos, workspace = await new_project(admin)
    with https_server(origin.path.parent) as (host, certificate):
        assert "certificate" in await admin.refused("POST", f"{repos}/clone", url=f"{host}/app.git")
        monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
        assert "Check the URL" in await admin.refused("POST", f"{repos}/clone", url=f"{host}/none.git")
        cloned = await admin.post(f"{repos}/clone", url=f"{host}/app.git")
    assert (cloned["repo_path"], cloned["type"], cloned["ssh_key_id"]) == ("app", "https", None)
    assert [child.name for child in workspace.iterdir()] == ["app"]
    steps = [
        stream_event["data"]
        for stream_event in await admin.items("events/history")
        if stream_event["kind"] == "repo.progress"
    ]
    assert steps[-1]["percent"] == 100


async def test_a_url_is_never_an_option_a_command_or_a_login(admin, tmp_path):
    repos, workspace = await new_project(admin)
    touch = f"touch {tmp_path}/ran"
    for url in (f"--upload-pack={touch}", f"ext::sh -c {touch}", f"ssh://-oProxyCommand={touch}/x", "-x:y"):
        assert "is not a repository's URL" in await admin.refused("POST", f"{repos}/clone", url=url)
    refusal = await admin.refused("POST", f"{repos}/clone", url="https://me:hunter2@127.0.0.1/x.git")
    assert "holds a login" in refusal
    assert "hunter2" not in refusal
    assert not (tmp_path / "ran").exists()
    assert list(workspace.iterdir()) == []


async def test_managed_mode_clones_none_of_the_servers_files(managed, admin, origin):
    repos, _ = await new_project(admin)
    for url in (str(origin.path), origin.path.as_uri()):
        assert (await admin.refused("POST", f"{repos}/clone", url=url)).startswith("FORBIDDEN")


async def test_the_registry_follows_init_rescan_and_removal(admin):
    repos, workspace = await new_project(admin)
    outer = await admin.post(f"{repos}/init", repo_path="app", purpose="The product")
    Checkout.create(workspace / "app/vendor/lib", {"a": "1"})
    found = (await admin.post(f"{repos}/rescan"))["items"]
    assert [(r["repo_path"], r["purpose"]) for r in found] == [("app", "The product"), ("app/vendor/lib", "")]
    await admin.call("DELETE", f"{repos}/{outer['id']}")
    assert (workspace / "app/.git").is_dir()
    for path in ("/etc", "../other", "app/../../other"):
        assert (await admin.refused("POST", f"{repos}/init", repo_path=path)).startswith("REPO_PATH_INVALID")


@pytest.mark.parametrize("kind", [("-t", "ed25519"), ("-t", "ecdsa", "-m", "PEM")])
async def test_a_key_is_read_as_people_paste_it(admin, tmp_path, kind):
    private = keygen(tmp_path / "id", *kind)
    public = (tmp_path / "id.pub").read_text()
    forms = [
        "\ufeff" + private.replace("\n", "\r\n"),
        private.replace("\n", " "),
        private.replace("\n", "\\n"),
        "My key:\n\n```\n" + private.replace("\n", "\n    ") + "```",
    ]
    for number, form in enumerate(forms):
        key = await admin.post("ssh-keys", name=f"k{number}", private_key=form)
        assert public.startswith(key["public_key"])
        assert "private_key" not in key
    assert "public key" in await admin.refused("POST", "ssh-keys", name="x", private_key=public)
    assert "not a whole" in await admin.refused("POST", "ssh-keys", name="x", private_key=private[:100])


async def test_an_agent_clones_with_the_key_that_is_bound_to_it(admin, model, origin, tmp_path):
    key = await admin.post("ssh-keys", name="deploy", agents=["helper"])
    project = await admin.post("projects", name="App")
    session = await admin.post("sessions", project_id=project["id"], agent="helper", mode="auto")
    with ssh_server(tmp_path / "sshd", key["public_key"], free_port()) as host:
        model.script = [
            Call("git_clone", url=f"{host}{origin.path}"),
            Call("git_fetch", repo_path="/app"),
            ".",
        ]
        await admin.ask(session, "Clone it")
    cloned, refused = model.requests[-1].results
    assert cloned == "Cloned into app."
    assert "REPO_PATH_INVALID" in refused


async def test_a_commit_takes_what_was_shown_and_no_secret_or_inner_repository(admin):
    repos, workspace = await new_project(admin)
    (checkout := Checkout(workspace)).git("init", "-q")
    Checkout.create(workspace / "inner", {"theirs": "1"})
    checkout.write({"a.txt": "1", ".gitignore": "*.log", "x.log": "", "id": keygen(workspace.parent / "id")})
    commit = f"{repos}/{(await admin.post(repos))['id']}/commit"
    assert "That would commit id" in await admin.refused("POST", commit, message="Start")
    (workspace / "id").unlink()
    shown = await admin.get(commit)
    assert shown["paths"] == [".gitignore", "a.txt"]
    checkout.write({"a.txt": "2"})
    assert "has changed" in await admin.refused("POST", commit, message="Start", seen={"tree": shown["tree"]})
    made = await admin.post(commit, message="Start")
    assert checkout.git("log", "-1", "--format=%H %s") == f"{made['commit']} Start"
    assert (checkout.git("status", "--short"), checkout.git("show", "HEAD:a.txt")) == ("?? inner/", "2")
    checkout.write({"b.txt": "1"})
    assert gema0_json(workspace, "repo", "commit", "--message", "More")["paths"] == ["b.txt"]
