"""What the commit that work would land on asks of it, by its own gema0.toml files."""

from collections.abc import Sequence
from pathlib import Path

from gema0.core.auto_land_conditions import Target
from gema0.core.run import RunSpec
from gema0.proof.steps.hygiene.notes import SENSITIVE_PATHS
from gema0.service import rules, subfolders
from gema0.service.config import REPO_CONFIG, Config
from gema0.service.runs import roles
from gema0.workspace.private_git import PrivateGitDir


async def at(private_git: PrivateGitDir, name: str, tip: str, spec: RunSpec, paths: Sequence[str]) -> Target:
    workdir = spec.policy.workdir
    own, above = await rules.committed(private_git, tip, workdir), subfolders.upwards(workdir)
    folders = {folder for path in paths for folder in subfolders.upwards(path)[1:]} - set(above)
    return Target(
        name,
        own.auto_land,
        SENSITIVE_PATHS if own.sensitive_paths is None else own.sensitive_paths,
        [
            each
            for each in sorted(folders)
            if await private_git.read(tip, f"{each}/{REPO_CONFIG}") is not None
        ],
        _waived(own, spec),
    )


def _waived(own: Config, spec: RunSpec) -> list[str]:
    """Returns the keys that make a proof stricter, and that the run went without: by a flag, say, or an edit."""
    policy, hidden = spec.policy, rules.hidden_folder(own, Path(spec.repo))
    is_waived = {
        "auditor": _lacks_auditor(own, spec),
        "invariants": not set(own.invariants) <= set(spec.invariants),
        "hidden": hidden not in (None, policy.hidden),
        "must_pass": not set(own.must_pass) <= set(policy.must_pass),
        "claims": not set(own.claims) <= set(policy.claims),
        "require_new_test": own.require_new_test > policy.require_new_test,
        "commit_gates": own.commit_gates > policy.commit_gates,
        "tolerate_failing": own.tolerate_failing < policy.tolerate_failing,
    }
    return [key for key in is_waived if is_waived[key] and key in own.model_fields_set]


def _lacks_auditor(own: Config, spec: RunSpec) -> bool:
    if roles.is_automatic(own):
        return not spec.auditor and roles.automatic_auditor(spec.executor) is not None
    return (own.auditor or "").strip().lower() not in ("rules", spec.auditor and spec.auditor.name.lower())
