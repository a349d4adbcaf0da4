"""The agents that can be named: installed, configured in the home folder, or stored with their keys."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints, ValidationError
from sqlalchemy import Connection

from gema0.agents import presets, providers
from gema0.core.accounts import User
from gema0.core.agent import AgentKind, AgentSpec, ContextWindow, McpServer
from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.core.fields import Change, Location, Name, Names, Page, Sentence, explained
from gema0.core.frozen import Frozen
from gema0.service import rules
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.store import agents as store
from gema0.store import workers
from gema0.store.projects import ssh_keys

Source = Literal["stored", "configured", "installed"]
_KEY = explained(r"^[!-~]*$", "A key has no spaces, and only Latin letters. Copy it again.")
_VARIABLE = explained(r"^[A-Za-z_][A-Za-z0-9_]{0,99}$", "Give a variable's name, such as OPENAI_API_KEY.")
_NAME = explained(r"^\w[\w .-]{0,99}$", "Use up to 100 letters, digits, spaces, dots and dashes.")
ApiKey = Annotated[str, StringConstraints(strip_whitespace=True, max_length=8192, pattern=_KEY)]
_DIALOG_KINDS = ("builtin", "acp")


class AgentChange(Change):
    kind: AgentKind = "command"
    command: Sentence | None = None
    model: Name | None = None
    base_url: Location | None = None
    context_window: ContextWindow | None = None  # In tokens, for a builtin agent.
    # Never returned. A program gets it in the variable that `api_key_env` names.
    api_key: ApiKey | None = Field(None, repr=False)
    api_key_env: Annotated[str, StringConstraints(pattern=_VARIABLE)] | None = None
    pass_env: Names = []
    readable: Names = []
    writable: Names = []
    mcp: dict[Name, McpServer] = {}


class NewAgent(AgentChange):
    name: Annotated[str, StringConstraints(strip_whitespace=True, pattern=_NAME)]


class Agent(Frozen):
    id: str
    name: str
    kind: AgentKind
    source: Source
    is_default: bool
    holds_dialogs: bool
    model: str | None
    context_window: int | None
    has_api_key: bool
    # These may hold what only those who manage agents should see, and are empty for others.
    command: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    pass_env: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    mcp: dict[str, McpServer] = {}


async def listed(app: Installation, caller: User) -> Page[Agent]:
    config, stored = await rules.for_server(app), await app.db.read(store.stored)
    specs = {spec.name: spec for spec in (*presets.installed(), presets.resolve("manual", {}))}
    specs |= presets.installed_elsewhere(await app.db.read(workers.agents))
    specs |= {name: spec.replace(name=name) for name, spec in config.agents.items()}
    details = (
        ("command", "base_url", "api_key_env", "pass_env", "readable", "writable", "mcp")
        if caller.may("oversee")
        else ()
    )
    return Page(
        items=[
            Agent(
                id=name,
                name=name,
                kind=spec.kind,
                source="stored" if name in stored else "configured" if name in config.agents else "installed",
                is_default=name == config.agent,
                holds_dialogs=spec.kind in _DIALOG_KINDS,
                model=spec.model,
                context_window=spec.context_window,
                has_api_key=spec.key_is_stored,
                **{field: getattr(spec, field) for field in details},
            )
            for name, spec in sorted(specs.items())
        ]
    )


async def get(app: Installation, caller: User, name: str) -> Agent:
    if found := next((agent for agent in (await listed(app, caller)).items if agent.name == name), None):
        return found
    raise NotFoundError(f'There is no agent "{name}". It is misspelt or deleted.')


async def create(app: Installation, caller: User, new: NewAgent) -> Agent:
    access.require(caller, "operate", "add an agent")
    known = (await rules.for_server(app)).agents

    def add(tx: Connection) -> None:
        if new.name.casefold() in map(str.casefold, (*known, *store.stored(tx))):
            raise ConflictError(f'There is already an agent "{new.name}". Choose another name.', field="name")
        _save(tx, app, caller, {"kind": "builtin" if new.model else "command"}, new)

    await app.db.write(add)
    return await get(app, caller, new.name)


async def change(app: Installation, caller: User, name: str, params: AgentChange) -> Agent:
    await _require_stored(app, caller, name)

    def apply(tx: Connection) -> None:
        if (before := store.stored(tx).get(name)) is None:
            raise NotFoundError(f'The agent "{name}" was deleted just now. Add it again.')
        params.refuse_stale(before)
        moves = params.named().get("base_url", before.base_url) != before.base_url
        if before.key_is_stored and moves and "api_key" not in params.named():
            raise InputError(
                "The stored key would go to another address. Give the key again with the new one.",
                field="api_key",
            )
        _save(tx, app, caller, dict(before), params)

    await app.db.write(apply)
    return await get(app, caller, name)


async def delete(app: Installation, caller: User, name: str) -> None:
    await _require_stored(app, caller, name)

    def remove(tx: Connection) -> None:
        store.remove(tx, name)
        app.vault.put(tx, store.key_name(name), None)
        for key in ssh_keys.all(tx):
            ssh_keys.change(tx, key.id, agents=[a for a in key.agents if a.casefold() != name.casefold()])
        access.announce(tx, caller, "agent.deleted", name=name)

    await app.db.write(remove)


async def for_dialog(app: Installation, name: str | None) -> AgentSpec:
    """Returns the agent for a dialog. With no name, it is the default agent, or else the first that can hold one."""
    config = await rules.for_server(app)
    if name is None:
        specs = {**{spec.name: spec for spec in presets.installed()}, **config.agents}
        able = [key for key in (*config.agents, *specs) if specs[key].kind in _DIALOG_KINDS]
        name = config.agent if config.agent in able or ":" in (config.agent or "") else next(iter(able), None)
    if name is None:
        raise InputError(
            "No agent here can hold a dialog. Add a model or a program that speaks ACP in the settings.",
            advice="Or give the session a model, as in --agent provider:model.",
        )
    spec = presets.resolve(name, config.agents)
    if spec.kind not in _DIALOG_KINDS:
        raise InputError(
            f'The agent "{name}" cannot hold a dialog. Use one of kind "builtin" or "acp".', field="agent"
        )
    return spec


async def _require_stored(app: Installation, caller: User, name: str) -> None:
    access.require(caller, "operate", "change an agent")
    if (await get(app, caller, name)).source != "stored":
        raise ConflictError(f'"{name}" is installed or set in {app.home.config}. Change it there.')


def _save(
    tx: Connection, app: Installation, caller: User, before: dict[str, object], params: AgentChange
) -> None:
    values = before | params.named(but=("api_key",))
    if "api_key" in params.named():
        values["key_is_stored"] = bool(params.api_key)
    try:
        spec = AgentSpec.model_validate(values)
    except ValidationError as invalid:
        raise InputError(
            f"{invalid.errors()[0]['msg'].removeprefix('Value error, ').capitalize()}. Give it."
        ) from None
    if spec.kind == "builtin":
        providers.endpoint(spec, "any key")
    elif spec.key_is_stored and not spec.api_key_env:
        raise InputError(
            "A program gets its key in a variable. Name that, such as ANTHROPIC_API_KEY.", field="api_key_env"
        )
    if "api_key" in params.named():
        app.vault.put(tx, store.key_name(spec.name), params.api_key)
    told = access.changed(params, store.stored(tx).get(spec.name))
    store.put(tx, spec)
    access.announce(tx, caller, "agent.saved", name=spec.name, **told)
