"""The GEMA0_* variables that describe this installation."""

import os
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, SecretStr, ValidationError

from gema0.core.errors import InputError
from gema0.core.fields import AnyCase
from gema0.core.frozen import Frozen
from gema0.core.policy import SandboxMode
from gema0.core.variables import fields_from

Absolute = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Settings(Frozen):
    home: Absolute = Field(
        default_factory=lambda: user_data_path("gema0", appauthor=False), validate_default=True
    )
    database_url: SecretStr | None = None
    git_root: Absolute | None = None
    notes_dir: Path | None = None  # A relative one is taken from the repository's root.
    autonomy: Annotated[bool, AnyCase] = True
    sandbox: Annotated[SandboxMode, AnyCase] = "auto"
    mode: Annotated[Literal["standalone", "managed"], AnyCase] = "standalone"
    workspaces_root: Absolute | None = None
    api_token: SecretStr | None = None
    secret_key: SecretStr | None = None
    # How many runs one worker takes forward at a time.
    capacity: int = Field(4, ge=1, le=10_000)
    labels: str = ""
    # How long a silent holder keeps its run, and how long a worker that is told to stop may go on.
    lease_seconds: float = Field(30, ge=2, le=3600)
    drain_seconds: float = Field(20, ge=0, le=86_400)
    # 0 keeps for ever.
    keep_events_days: float = Field(90, ge=0)
    keep_audit_days: float = Field(0, ge=0)
    keep_work_trees_days: float = Field(7, ge=0)
    keep_attachments_days: float = Field(365, ge=0)
    # Where people reach the server, and other names that it answers to, separated by commas.
    public_url: str | None = None
    allowed_hosts: str = ""
    # Addresses or networks whose X-Forwarded-For and X-Forwarded-Proto are believed.
    trusted_proxies: str = "127.0.0.1"
    log_format: Annotated[Literal["text", "json"], AnyCase] = "text"
    oidc_issuer: str | None = None
    oidc_client_id: str = "gema0"
    oidc_client_secret: SecretStr | None = None
    # People with an address in these domains become users at their first login.
    oidc_domains: str = ""
    # Seconds between looks at a git bus's branch, and a runner's token for it.
    bus_poll: float = Field(15, ge=0.1, le=86_400)
    bus_token: SecretStr | None = None
    # Seconds between looks at the issues of a label.
    issue_poll: float = Field(60, ge=0.1, le=86_400)

    @property
    def is_managed(self) -> bool:
        return self.mode == "managed"

    @property
    def worker_labels(self) -> list[str]:
        return self.labels.lower().replace(",", " ").split()

    @property
    def safe_root(self) -> Path:
        return self.workspaces_root or self.home / "workspaces"


def load_settings(**given: object) -> Settings:
    """Reads the variables. A value in `given` takes the place of its variable."""
    try:
        return Settings.model_validate(fields_from(os.environ, "GEMA0_", Settings) | given)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        remedy = "Set it to on or off" if error["type"] == "bool_parsing" else error["msg"]
        raise InputError(
            f"GEMA0_{str(error['loc'][0]).upper()} has a value that is not allowed. {remedy}."
        ) from None
