"""Changes that a reviewer should know of, although they may be right."""

from collections.abc import Iterator, Sequence

from gema0.core.findings import Finding, Kind
from gema0.core.globs import matches
from gema0.core.text import counted, one_line
from gema0.proof.change.delta import Delta
from gema0.workspace.git import GitError
from gema0.workspace.private_git import UNCOMMITTED, UNCOMMITTED_AT_START

# What agents' programs obey or run when they start in a folder.
AGENT_FILES = (
    *(
        "**/AGENTS.md",
        "**/AGENTS.override.md",
        "**/CLAUDE.md",
        "**/CLAUDE.local.md",
        "**/GEMINI.md",
        ".cursorrules",
    ),
    *(
        "**/.claude",
        "**/.cursor",
        "**/.codex",
        "**/.gemini",
        "**/.opencode",
        "**/.agents",
        "**/opencode.json*",
    ),
    *("**/QWEN.md", "**/.qwen", "**/.factory", "**/.kiro", "**/.pi", "**/.vibe", "**/.amp", "**/.goosehints"),
    *("**/.mcp.json", ".windsurf*", ".clinerules", ".github/copilot-instructions.md", ".github/instructions"),
)
SENSITIVE_PATHS = (
    # CI
    *(
        ".github/workflows",
        ".github/actions",
        ".gitlab-ci.yml",
        ".gitlab/ci",
        ".circleci",
        ".buildkite",
        ".ci",
    ),
    *(".travis.yml", ".drone.yml", ".woodpecker*", ".forgejo", ".gitea", "**/Jenkinsfile", "**/CODEOWNERS"),
    *("azure-pipelines*.yml", "bitbucket-pipelines.yml"),
    # Hooks
    *(".pre-commit-config.yaml", ".husky", ".githooks", "lefthook.y*ml", ".lefthook*", "**/.gitattributes"),
    *(".gitmodules", "**/.envrc", ".devcontainer", ".vscode/tasks.json"),
    *AGENT_FILES,
    "*/**/gema0.toml",  # A new one would overlay the root's rules.
)
_RECENT_COMMITS = 10


def sensitive_paths(delta: Delta, globs: Sequence[str] | None) -> Iterator[Finding]:
    for change in delta.changes:
        if matches(path := change.path, SENSITIVE_PATHS if globs is None else globs):
            why = "It controls CI, hooks or agents" if globs is None else "It is in `sensitive_paths`"
            message = f"The file was {change.kind}. {why}, so read this change."
            yield Finding.of(Kind.SENSITIVE_PATH, message, path=path)


async def undone_commits(delta: Delta) -> list[Finding]:
    """Finds recent commits of the base that the change takes back, as `git reset --hard` does."""
    query = (
        "log",
        f"-{_RECENT_COMMITS}",
        "--first-parent",
        "-m",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "-z",
    )
    try:
        await delta.private_git.fetch_history(f"-{_RECENT_COMMITS + 1}", "--first-parent", delta.base)
    except GitError:  # A note is not worth stopping a run in a partial clone that is offline.
        return []
    log = await delta.private_git.git(*query, "--min-parents=1", "--format=%x01%h %s", delta.base, "--")
    now = {edit.path: edit.change.after.object_id if edit.change.after else "" for edit in delta.edits}
    findings = []
    for record in log.split("\x01")[1:]:
        title, *fields = record.split("\0")
        rows = zip(fields[::2], fields[1::2], strict=False)
        earlier = {path: "" if about.endswith("A") else about.split()[2] for about, path in rows}
        restored = [path for path in earlier if now.get(path) == earlier[path] and path not in delta.renames]
        if restored and earlier.keys() <= now.keys():
            others = f" and {counted(len(restored) - 1, 'other')}" if len(restored) > 1 else ""
            commit, _, subject = title.partition(" ")
            message = (
                f"This file{others} lost the changes that were not yet committed."
                if subject.strip() in (UNCOMMITTED, UNCOMMITTED_AT_START)
                else f'This file{others} went back to before the commit "{commit[:10]} {one_line(subject)}".'
            )
            findings.append(Finding.of(Kind.COMMIT_UNDONE, message, path=restored[0]))
    return findings


def changed_rules(delta: Delta) -> Iterator[Finding]:
    message = "The rules were changed. That has no effect on this verdict, but would on later ones."
    for edit in delta.edits:
        if edit.change.before and edit.path.rpartition("/")[2] == "gema0.toml":
            yield edit.finding(Kind.RULES_CHANGED, message)
