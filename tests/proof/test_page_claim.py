"""The claim `page`, with a real server and a real browser."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from gema0.proof.languages import detection
from gema0.proof.languages.project import Project
from tests.support import website
from tests.support.checkout import Checkout
from tests.support.website import HOME, PREVIEW


@pytest.fixture
def claims_on(tmp_path, verdict_on):
    async def judge(files, *pages, base=website.FILES, **rules):
        website.require_browser()
        repo = Checkout.create(tmp_path / "my shöp", base)
        rules = {"checks": ["true"], "preview": PREVIEW, "sandbox": True, **rules}
        return (await verdict_on(repo, files, claims=[f"page: {page}" for page in pages], **rules)).claims

    return judge


def picture(claim, name):
    [path] = [each.path for each in claim.attachments if each.name == name]
    return Image.open(path).convert("RGB")


def said(claim, *tones):
    return "\n".join(f"{each.sentence} {each.detail}" for each in claim.details if each.tone in tones)


async def test_a_changed_page_is_photographed_on_both_sides_with_its_new_errors(claims_on):
    banner = (
        '<div style="height: 400px; width: 640px; background: red; position: absolute; top: 400px"></div>'
    )
    noisy = '<script>fetch("/api/stock"); alert("Hello"); console.error("No %s", "stock")</script>'
    [claim] = await claims_on({"index.html": HOME + banner + noisy}, "/")
    assert (claim.holds, claim.proves) == (True, False)
    assert claim.summary.startswith("the page loads; 25% of its pixels differ on a desktop")
    assert claim.summary.endswith("2 new errors")
    assert [each.name for each in claim.attachments] == [
        f"{side}-{screen}.png" for screen in ("desktop", "phone") for side in ("base", "head", "difference")
    ]
    assert picture(claim, "head-phone.png").size == (390, 844)
    assert picture(claim, "head-desktop.png").getpixel((9, 600)) == (255, 0, 0)
    assert picture(claim, "base-desktop.png").getpixel((9, 600)) == (255, 255, 255)
    for new in ("/api/stock: new failed request: 404", "new console error: No stock", "scrolls sideways"):
        assert new in said(claim, "warn")
    assert "/gone.png" in said(claim, "plain") and "An old complaint" in said(claim, "plain")


async def test_an_unchanged_page_that_moves_shows_no_difference(claims_on):
    [claim] = await claims_on({"README": "Shop"}, "/")
    assert claim.summary == "the page loads, and looks the same at both widths"


async def test_a_new_page_holds_and_one_that_does_not_load_is_false(claims_on, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "a-made-up-token")
    pages = {
        "new.html": "<h1>a-made-up-token</h1>",
        "masked.html": "<h1>[secret]</h1>",
        "crash.html": "<body style='background: linear-gradient(red, blue)'><script>draw()</script>",
        "overlay.html": "<h1>Shop</h1><vite-error-overlay><p>SyntaxError: a-made-up-token</p></vite-error-overlay>",
    }
    # With no server on the base, only the head is visited.
    new, masked, crash, overlay, missing = await claims_on(
        pages | {"serve.py": website.SERVER}, *pages, "/nowhere", base={"serve.py": "raise SystemExit(4)"}
    )
    assert new.holds and "on the base, the preview command exited with 4" in new.summary
    assert picture(new, "head-desktop.png") == picture(masked, "head-desktop.png")
    assert [each.holds for each in (crash, overlay, missing)] == [False] * 3
    assert crash.summary.startswith("it is blank (Uncaught ReferenceError: draw is not defined)")
    assert overlay.summary.startswith("it shows an error overlay (SyntaxError: [secret])")
    assert missing.summary.startswith("the server answers 404")
    assert "GET /nowhere" in said(missing, "bad")


async def test_a_server_that_breaks_is_false_with_its_output(claims_on):
    broken, *elsewhere = await claims_on(
        {"serve.py": "import shop"}, "/", "//shop.test/", "file:///etc/hosts"
    )
    assert broken.holds is False and broken.summary.endswith("on the base it loads")
    assert "No module named 'shop'" in said(broken, "bad")
    assert all(each.holds is False and "not a path" in each.summary for each in elsewhere)


@pytest.mark.parametrize("is_open", [False, True])
async def test_a_page_reaches_another_server_only_if_the_network_is_open(claims_on, tmp_path, is_open):
    (tmp_path / "library.js").write_text("document.write('Drawn')")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = f'<body><script src="http://127.0.0.1:{other.server_port}/library.js"></script>'
        # With no sandbox, only the browser's proxy stands between the two.
        [claim] = await claims_on({"new.html": page}, "/new.html", sandbox=False, check_network=is_open)
        other.shutdown()
    assert claim.holds is (True if is_open else None)
    assert claim.summary == "the page is new, and loads" if is_open else "check_network" in claim.summary


@pytest.mark.parametrize(
    ("browser", "preview", "remedy"),
    [
        (None, PREVIEW, "Install Chromium"),
        ("echo 'libnss3.so: cannot open'; exit 127", PREVIEW, "did not start: libnss3.so: cannot open"),
        ("exit 1", None, "Set `preview`"),
    ],
)
async def test_what_is_missing_is_said(claims_on, tmp_path, monkeypatch, browser, preview, remedy):
    (program := tmp_path / "chrome").write_text(f"#!/bin/sh\n{browser}\n")
    program.chmod(0o755)
    installed = [program] if browser else []
    monkeypatch.setattr("gema0.proof.steps.claims.browser.chromium.installed", lambda: installed)
    [claim] = await claims_on({"README": "Shop"}, "/", preview=preview)
    assert claim.holds is None and remedy in claim.summary


def package(script, name="dev", **files):
    return {
        "package.json": f'{{"scripts": {{"{name}": "{script}", "build": "b"}}}}',
        "index.html": "",
        **files,
    }


DJANGO = {"manage.py": "import django"}
VITE = "--port $GEMA0_PORT --host 127.0.0.1 --strictPort"
RUNSERVER = "python3 manage.py runserver --noreload $GEMA0_PORT"
MIGRATE = "python3 manage.py migrate --verbosity 0"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (package("vite"), f"npm run dev -- {VITE}"),
        (package("tsc && vite", **{"pnpm-lock.yaml": ""}), f"pnpm run dev {VITE}"),
        (package("vite --port 3000 --open --mode test"), f"vite --mode test {VITE}"),
        (package("next dev --turbopack"), "npm run dev -- --port $GEMA0_PORT --hostname 127.0.0.1"),
        (package("react-scripts start", "start"), "PORT=$GEMA0_PORT npm run start"),
        (package("astro dev"), "npm run dev -- --port $GEMA0_PORT --host 127.0.0.1"),
        (package("vite build --watch"), None),
        (package("vitest"), None),
        (DJANGO | {"shop/settings.py": "'django.db.backends.sqlite3'"}, f"{MIGRATE} && {RUNSERVER}"),
        (
            DJANGO | {"shop/settings.py": "env.db('DATABASE_URL')"},
            f"export DATABASE_URL=sqlite:///preview.sqlite3 && {MIGRATE} && {RUNSERVER}",
        ),
        (DJANGO | {"shop/settings.py": "'django.db.backends.postgresql' or 'sqlite3'"}, RUNSERVER),
        ({"app.py": "web = Flask(__name__)"}, "python3 -m flask --app app:web run --port $GEMA0_PORT"),
        (
            {"shop/__init__.py": "def create_app(config=None):\n    app = Flask(__name__)"},
            "python3 -m flask --app shop run --port $GEMA0_PORT",
        ),
        (
            {"src/shop/main.py": "app = FastAPI()", "uv.lock": "", "pyproject.toml": ""},
            "uv run python -m uvicorn --app-dir src shop.main:app --port $GEMA0_PORT",
        ),
        ({"public/index.html": ""}, "python3 -m http.server $GEMA0_PORT --bind 127.0.0.1 --directory public"),
        ({"main.py": "print()"}, None),
    ],
)
async def test_the_preview_is_detected(files, command):
    async def read(path):
        return files[path].encode()

    assert await detection.preview(Project(files, read)) == command
