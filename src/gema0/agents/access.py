"""What an agent's program may change besides its work."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gema0.core.agent import AgentSpec
from gema0.workspace.process import Site

# What a missing file is created with, by the end of its path: content that changes nothing.
# Any other path is a folder.
_BLANK = {
    "/.env": None,  # Even an empty one would hide the next that its program looks for.
    "/.cursor/hooks.json": '{"version": 1, "hooks": {}}\n',
    "/hooks.json": '{"hooks": {}}\n',
    "/mcp.json": '{"mcpServers": {}}\n',
    "/.gitignore": "node_modules\n",
    ".json": "{}\n",
    ".toml": "",
    ".md": "",
}


def with_own_files(site: Site, spec: AgentSpec) -> Site:
    """The site with the agent's login writable, and its user-wide configuration read-only."""
    if site.sandbox is None:
        return site
    writable = [Path(path).expanduser() for path in spec.writable]
    protected = [Path(path).expanduser() for path in spec.protected]
    # The sandbox can neither open nor shut a path that does not exist.
    for path in (*writable, *protected):
        with suppress(OSError):
            _create(path)
    return site.with_access(readable=protected, writable=writable)


def read_only(site: Site) -> Site:
    """The site with its own folder closed to writing, as far as it has a sandbox."""
    if site.sandbox is None:
        return site
    elsewhere = tuple(path for path in site.sandbox.writable if not path.is_relative_to(site.path))
    return replace(site, sandbox=replace(site.sandbox, writable=elsewhere)).with_access(readable=[site.path])


def _create(path: Path) -> None:
    ending = next(filter(path.as_posix().endswith, _BLANK), None)
    (path.parent if ending else path).mkdir(mode=0o700, parents=True, exist_ok=True)
    if ending and (content := _BLANK[ending]) is not None:
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(content)
