"""The life of an ACP session: start, log in, prompt, cancel."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass
from typing import Any

from acp import PROTOCOL_VERSION, RequestError

from gema0.agents import access
from gema0.agents.acp import offers, refusals
from gema0.agents.acp.client import Client
from gema0.agents.acp.link import Link, LinkError, start
from gema0.agents.dialog import Past, Said, Scene
from gema0.agents.protocol import Turn
from gema0.core.agent import AgentSpec, Failed, Finished, Outcome, Usage
from gema0.core.text import clip, fenced
from gema0.workspace.process import Site

START_TIMEOUT = 90.0
LOGIN_TIMEOUT = 20.0
_CANCEL_TIMEOUT = 2.0
_RETOLD = 60_000
_CUT_SHORT = ("max_tokens", "max_turn_requests", "cancelled")
_NO_BROWSER = {"NO_BROWSER": "1", "NO_OPEN_BROWSER": "1"}
# Left to itself, OpenCode asks for nothing.
_ASK_FIRST = {"OPENCODE_PERMISSION": '{"edit": "ask", "bash": "ask"}'}


@dataclass(frozen=True)
class AcpAgent:
    spec: AgentSpec

    async def take_turn(self, turn: Turn) -> Outcome:
        async with aclosing(AcpDialog(self.spec)) as dialog:
            return await dialog.reply(turn.instruction, Scene.of(turn))


@dataclass(frozen=True)
class _Session:
    id: str
    site: Site
    link: Link
    client: Client


class AcpDialog:
    """The program stays up between replies. A new one is told what was said before it."""

    memory = None

    def __init__(self, spec: AgentSpec, past: Past | None = None) -> None:
        self._spec = spec
        self._said = list(past.said if past else ())
        self._running = AsyncExitStack()
        self._session: _Session | None = None
        self._briefed = ""

    async def reply(self, text: str, scene: Scene) -> Outcome:
        workspace = await scene.workspace()
        site = workspace or scene.lobby
        if site is None:
            return Failed(detail="This agent needs a folder to start in. Attach a project with a workspace.")
        if scene.mode == "plan" or workspace is None:  # An agent may never ask for permission.
            site = access.read_only(site)
        if must_ask := scene.mode != "auto" or workspace is None:
            site = site.with_env(_ASK_FIRST)
        preamble = []
        try:
            if not (self._session and self._session.site == site and self._session.link.is_alive):
                await self.aclose()
                client = Client(workspace.path if workspace else None)
                self._session = await self._open(site, client, must_ask=must_ask)
                preamble += self._retold()
            if scene.briefing != self._briefed:
                preamble.append(scene.briefing)
                self._briefed = scene.briefing
            self._said.append(Said("user", text))
            return await self._prompt(self._session, "\n\n".join([*preamble, text]), scene)
        except RequestError as error:
            return refusals.explain(error, self._spec)
        except LinkError as error:
            self._session = None
            return Failed(detail=str(error))
        finally:
            if self._session is None:
                await self.aclose()

    async def aclose(self) -> None:
        self._session, self._briefed = None, ""
        await self._running.aclose()

    def _retold(self) -> list[str]:
        transcript = "\n\n".join(f"{said.speaker}: {said.text}" for said in self._said)
        return [f"The dialog so far:\n{fenced(clip(transcript, _RETOLD))}"] if transcript else []

    async def _open(self, site: Site, client: Client, *, must_ask: bool) -> _Session:
        assert self._spec.command
        own = access.with_own_files(site, self._spec).with_env(_NO_BROWSER)
        link = await self._running.enter_async_context(start(own, self._spec.command, client.handle))
        try:
            async with asyncio.timeout(START_TIMEOUT):
                created = await self._shake_hands(link, site)
                if not isinstance(session_id := created.get("sessionId"), str):
                    raise LinkError(f"`{self._spec.command}` gave no session id. Check that it speaks ACP.")
                if mode := offers.mode_to_set(created, must_ask=must_ask, is_confined=bool(site.sandbox)):
                    await link.request("session/set_mode", {"sessionId": session_id, "modeId": mode})
        except TimeoutError:
            raise LinkError(
                f"`{self._spec.command}` did not start a session within {START_TIMEOUT:g} s "
                f"({link.last_words}). Check that it speaks ACP, and that it is logged in."
            ) from None
        return _Session(session_id, site, link, client)

    async def _shake_hands(self, link: Link, site: Site) -> dict[str, Any]:
        # With no file or terminal capability, the agent does all its work itself, inside the sandbox.
        hello = await link.request(
            "initialize", {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}
        )
        if (version := hello.get("protocolVersion")) != PROTOCOL_VERSION:
            raise LinkError(
                f"The agent speaks ACP version {version}, not {PROTOCOL_VERSION}. Use another release."
            )
        wanted = {"cwd": str(site.path), "mcpServers": self._mcp_servers(hello)}
        try:
            return await link.request("session/new", wanted)
        except RequestError as error:
            method = offers.unattended_login(hello.get("authMethods"), site.env)
            if error.code != refusals.AUTH_REQUIRED or method is None:
                raise
        try:
            await asyncio.wait_for(link.request("authenticate", {"methodId": method}), LOGIN_TIMEOUT)
        except TimeoutError:
            raise LinkError(refusals.not_logged_in(self._spec, "it waits for a person").detail) from None
        return await link.request("session/new", wanted)

    def _mcp_servers(self, hello: dict[str, Any]) -> list[dict[str, Any]]:
        match hello, [name for name, server in self._spec.mcp.items() if server.url]:
            case {"agentCapabilities": {"mcpCapabilities": {"http": True}}}, _:
                pass
            case _, [name, *_]:
                raise LinkError(
                    f"The agent takes no MCP server by URL. Give mcp.{name} a command, or remove it."
                )
        return [
            {"name": name, "type": "http", "url": server.url, "headers": []}
            if server.url
            else {"name": name, "command": "/bin/sh", "args": ["-c", server.command], "env": []}
            for name, server in self._spec.mcp.items()
        ]

    async def _prompt(self, session: _Session, text: str, scene: Scene) -> Outcome:
        session.client.begin(scene)
        prompt = {"sessionId": session.id, "prompt": [{"type": "text", "text": text}]}
        answering = asyncio.create_task(session.link.request("session/prompt", prompt))
        try:
            await asyncio.wait([answering])
        except asyncio.CancelledError:
            await self._abort(session, answering)
            raise
        finally:
            if answering.done() and not answering.cancelled() and not answering.exception():
                match answering.result():
                    case {"usage": {"inputTokens": int(), "outputTokens": int()} as counts}:
                        scene.spend(_usage(counts))
            answering.cancel()
            session.client.scene = None
            self._said.append(Said("agent", session.client.last_message))
        reason = answering.result().get("stopReason")
        if session.client.broke_off:
            raise RequestError(refusals.INTERNAL_ERROR, session.client.last_message)
        if reason == "refusal":
            return Failed(detail="The agent's model refused the task. Reword it, or use another agent.")
        return Finished(message=session.client.last_message, cut_short=reason in _CUT_SHORT)

    async def _abort(self, session: _Session, answering: asyncio.Task[dict[str, Any]]) -> None:
        """Ask the agent to stop. One that does not is ended."""
        session.client.abort()
        self._session = None
        with suppress(ConnectionError, TimeoutError, RequestError, LinkError):
            async with asyncio.timeout(_CANCEL_TIMEOUT):
                await session.link.connection.send_notification("session/cancel", {"sessionId": session.id})
                await answering
                self._session = session


def _usage(counts: dict[str, Any]) -> Usage:
    """Some agents count cached and thought tokens apart, and some do not. The total tells which."""
    known = Counter({name: count for name, count in counts.items() if isinstance(count, int)})
    read, written = known["inputTokens"], known["outputTokens"]
    apart = max(0, known["totalTokens"] - read - written)
    cached = min(apart, known["cachedReadTokens"] + known["cachedWriteTokens"])
    return Usage(input_tokens=read + cached, output_tokens=written + apart - cached)
