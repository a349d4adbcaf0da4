"""Tries the checks in a fresh tree, and writes to gema0.toml what that turns out to lack."""

from collections.abc import Callable
from pathlib import Path

from gema0.core.options import OPTIONS
from gema0.core.policy import Policy
from gema0.core.verdict import Verdict
from gema0.proof.preflight import linters
from gema0.proof.preflight.advice import MissingFromTreeError, Settings, added
from gema0.service import config, rules
from gema0.service.admin import onboarding
from gema0.service.config import Layer
from gema0.service.installation import Installation
from gema0.service.runs import verification
from gema0.workspace.repository import Repository

# One cause may hide the next.
MOST_ROUNDS = 6


async def fix(
    app: Installation,
    repo: Repository,
    flags: Layer,
    on_written: Callable[[str, Settings], None],
    echo: rules.Echo = lambda _: None,
    *,
    with_secrets: bool = False,
) -> Verdict:
    """Returns how the checks go once nothing more can be written. `on_written` gets each cause with its settings."""

    async def write(cause: str, settings: Settings) -> bool:
        if not settings or settings.keys() & flags.keys():
            return False
        policy = (await rules.for_repository(app, repo)).policy()
        file = repo.root / policy.workdir / config.REPO_CONFIG
        if not file.exists():
            await onboarding.initialise(app, file.parent)
        if policy.workdir:
            settings = _without_inherited(settings, policy, file, repo.root / config.REPO_CONFIG)
        if is_changed := bool(onboarding.reconfigure(file, settings)):
            on_written(cause, settings)
        return is_changed

    for _ in range(MOST_ROUNDS):
        try:
            verdict = await verification.baseline(app, repo, flags, echo, with_secrets=with_secrets)
        except MissingFromTreeError as error:
            # A copy of what is built would go stale, so the build is tried first.
            lack = error.lack
            if not await write(lack.cause, {"setup": lack.build} if lack.build else lack.settings):
                raise
            continue
        others = linters.without_red(verdict)
        if not (others and await write("A linter fails before any change.", {"checks": others})):
            return verdict
    return await verification.baseline(app, repo, flags, echo, with_secrets=with_secrets)


def _without_inherited(settings: Settings, policy: Policy, file: Path, roots: Path) -> Settings:
    """A subfolder's list adds to the root's. It keeps its own values as they were typed, and gains only the new."""
    own, found = config.file_layer(file), dict(settings)
    for key in settings.keys() & {*own, *config.file_layer(roots)}:
        if OPTIONS[key].scope == "add":
            present = added(policy, key, [])[key]
            new = (value for value in settings[key] if value not in present)
            found[key] = [*getattr(config.combined(own), key), *new]
    return found
