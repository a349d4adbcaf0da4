"""Tries the checks in a fresh tree, and writes to gema0.toml what that turns out to lack."""

from collections.abc import Callable

from gema0.core.verdict import Verdict
from gema0.proof.preflight import linters
from gema0.proof.preflight.advice import MissingFromTreeError, Settings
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
        file = repo.root / (await rules.for_repository(app, repo)).workdir / config.REPO_CONFIG
        if not file.exists():
            await onboarding.initialise(app, file.parent)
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
