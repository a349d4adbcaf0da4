"""Finds the command that serves a Django, Flask or FastAPI application."""

import posixpath
import re

from gema0.proof.languages.project import Project
from gema0.proof.languages.python.dependencies import Dependencies
from gema0.workspace.platform import PYTHON

_ENTRY = r"(src/)?((?!tests?/|docs?/|examples?/)\w+/)?(app|main|server|wsgi|asgi|api|__init__)\.py"
_APPLICATION = re.compile(r"^(\w+)(?:: *\w+)? *= *(?:\w+\.)?(Flask|FastAPI)\(", re.MULTILINE)
_FACTORY = re.compile(r"^def create_app\((?:\)|\w+(?::[^=)]*)? *=)(?s:.*)\bFlask\(", re.MULTILINE)
_MOST_READ = 20


async def detect(project: Project) -> str | None:
    scripts = project.matching(r"manage\.py") or project.matching(r"(?!tests?/|examples?/)[\w-]+/manage\.py")
    entries = sorted(project.matching(_ENTRY), key=lambda file: file.count("/"))[:_MOST_READ]
    if not (scripts or entries):
        return None
    manager = (await Dependencies.read(project)).manager
    python = PYTHON if manager == "pip" else f"{manager} run python"
    if scripts and "django" in (await project.text(scripts[0])).lower():
        return await _django(project, f"{python} {scripts[0]}")
    for file in entries:
        text = await project.text(file)
        module = posixpath.dirname(file) if file.endswith("__init__.py") else file.removesuffix(".py")
        found = _APPLICATION.search(text)
        if found and found[2] == "FastAPI":
            name, folder = (
                module.removeprefix("src/").replace("/", "."),
                "--app-dir src " * file.startswith("src/"),
            )
            return f"{python} -m uvicorn {folder}{name}:{found[1]} --port $GEMA0_PORT"
        if module and (found or _FACTORY.search(text)):
            return f"{python} -m flask --app {module}{f':{found[1]}' if found else ''} run --port $GEMA0_PORT"
    return None


async def _django(project: Project, manage: str) -> str:
    """A fresh tree has no database. One is made only if it is sure to be a file, and not the user's own server."""
    files = project.matching(r"(.*/)?settings(/\w+)?\.py")[:_MOST_READ]
    settings = re.sub(r"(?m)^\s*#.*", "", "\n".join([await project.text(file) for file in files]))
    serve = f"{manage} runserver --noreload $GEMA0_PORT"
    has_server = re.search(r"backends\.(?:postg|mysql|oracle)|ENGINE['\"]: *[^'\" ]", settings)
    if has_server or not re.search(r"sqlite|DATABASE_URL", settings):
        return serve
    own_file = "export DATABASE_URL=sqlite:///preview.sqlite3 && "
    reads_url = re.search(r"DATABASE_URL|dj_database_url|\.db(_url)?\(", settings)
    return f"{own_file if reads_url else ''}{manage} migrate --verbosity 0 && {serve}"
