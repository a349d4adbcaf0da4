"""An ACP session: start, log in, prompt, cancel."""

import asyncio
import json
from collections import Counter
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any

from acp import PROTOCOL_VERSION, RequestError
from pydantic import TypeAdapter, ValidationError

from gema0.agents import access, failures, model_choice, own_sandbox
from gema0.agents.acp import capabilities
from gema0.agents.acp.client import Client
from gema0.agents.acp.connection import AcpConnection, AcpError, start
from gema0.agents.catalog import PROGRAMS
from gema0.agents.dialog import DialogContext, DialogHistory, Utterance, show_summary, summarised
from gema0.agents.protocol import Turn
from gema0.core.agent import AgentSpec, Failed, Finished, Outcome, RateLimited, Usage
from gema0.core.session import Mode
from gema0.core.text import clip, fenced
from gema0.workspace import clock, platform
from gema0.workspace.process import ExecEnv

START_TIMEOUT = 90.0
LOGIN_TIMEOUT = 20.0
_CANCEL_TIMEOUT = 2.0
_MAX_TRANSCRIPT = 60_000
_MEMORY = TypeAdapter(list[Utterance])
_CUT_SHORT = ("max_tokens", "max_turn_requests", "cancelled")
_NO_BROWSER = {"NO_BROWSER": "1", "NO_OPEN_BROWSER": "1"}
# By default OpenCode never asks for permission.
_ASK_FIRST = {"OPENCODE_PERMISSION": '{"edit": "ask", "bash": "ask"}'}


@dataclass(frozen=True)
class AcpAgent:
    spec: AgentSpec

    async def take_turn(self, turn: Turn) -> Outcome:
        async with aclosing(AcpDialog(self.spec)) as dialog:
            return await dialog.reply(turn.instruction, DialogContext.of(turn))


@dataclass(frozen=True)
class _Session:
    id: str
    exec_env: ExecEnv
    mode: Mode
    connection: AcpConnection
    client: Client


class AcpDialog:
    """Keeps the agent's process between replies. A restarted process is sent the transcript so far."""

    def __init__(self, spec: AgentSpec, past: DialogHistory | None = None) -> None:
        self._spec, self._program = spec, PROGRAMS.get(spec.name)
        self._history, self._is_condensed = list(past.said if past else ()), False
        with suppress(ValidationError):  # Another kind of agent wrote the memory.
            if past and past.memory and (remembered := _MEMORY.validate_json(past.memory)):
                self._history, self._is_condensed = remembered, True
        self._running = AsyncExitStack()
        self._session: _Session | None = None
        self._sent_briefing = ""

    @property
    def memory(self) -> str | None:
        """Until the dialog is condensed, the session's messages say it all."""
        return _MEMORY.dump_json(self._history).decode() if self._is_condensed else None

    async def condense(self, request: str, context: DialogContext) -> Outcome:
        before = self._history[:]
        try:
            outcome = await self.reply(request, replace(context, mode="plan", emit=lambda _: None))
        finally:
            self._history = before
            await self.aclose()
        if not isinstance(outcome, Finished):
            return outcome
        if outcome.cut_short or not outcome.message.strip():
            return Failed(detail="The agent gave no whole answer. Try again.")
        self._history, self._is_condensed = summarised(outcome.message), True
        show_summary(outcome.message, context)
        return outcome

    async def reply(self, text: str, context: DialogContext) -> Outcome:
        workspace = await context.workspace()
        exec_env = workspace or context.empty_dir
        if exec_env is None:
            return Failed(detail="This agent needs a folder to start in. Attach a project with a workspace.")
        if context.mode == "act" and workspace and self._program and not self._program.asks_permission:
            return Failed(detail=f"{self._spec.name} never asks before it acts. Use the mode auto, or plan.")
        if context.mode == "plan" or workspace is None:  # An agent may never ask for permission.
            exec_env = access.read_only(exec_env)
        mode: Mode = "act" if workspace is None and context.mode == "auto" else context.mode
        if mode != "auto":
            exec_env = exec_env.with_env(_ASK_FIRST)
        preamble = []
        try:
            session = self._session
            if not (
                session
                and (session.exec_env, session.mode) == (exec_env, mode)
                and session.connection.is_alive
            ):
                await self.aclose()
                client = Client(workspace.path if workspace else None, self._program)
                self._session = session = await self._open(exec_env, client, mode, context.budget)
                preamble += self._transcript()
            if context.briefing != self._sent_briefing:
                preamble.append(context.briefing)
                self._sent_briefing = context.briefing
            self._history.append(Utterance("user", text))
            return await self._prompt(session, "\n\n".join([*preamble, text]), context)
        except RequestError as error:
            if self._session and self._session.client.is_out_of_budget:
                return Finished(message=self._session.client.last_message, cut_short=True)
            data = json.dumps(error.data, ensure_ascii=False) if error.data else ""
            # Droid gives the cause only in a message.
            said = self._session and self._session.client.error_chunk
            return self._failure(said or f"{error} {data}", error.code)
        except AcpError as error:
            self._session = None
            return Failed(detail=str(error))
        finally:
            if self._session is None:
                await self.aclose()

    async def aclose(self) -> None:
        self._session, self._sent_briefing = None, ""
        await self._running.aclose()

    def _transcript(self) -> list[str]:
        transcript = "\n\n".join(f"{said.speaker}: {said.text}" for said in self._history)
        return [f"The dialog so far:\n{fenced(clip(transcript, _MAX_TRANSCRIPT))}"] if transcript else []

    def _failure(self, error: str, code: int | None = None) -> RateLimited | Failed:
        outcome = failures.classify(error, self._spec.name, code=code)
        if (
            self._session
            and (wait := self._session.client.limit_resets_in)
            and outcome.kind == "rate_limited"
        ):
            return outcome.replace(retry_after=wait)
        return outcome

    async def _open(self, exec_env: ExecEnv, client: Client, mode: Mode, budget: float | None) -> _Session:
        command = own_sandbox.command_line(self._spec, exec_env)
        own = await self._running.enter_async_context(
            access.for_program(exec_env.with_env(_NO_BROWSER), self._spec)
        )
        connection = await self._running.enter_async_context(start(own, command, client.handle))
        try:
            async with clock.timeout(START_TIMEOUT):
                created = await self._handshake(connection, exec_env, budget)
                if not isinstance(session_id := created.get("sessionId"), str):
                    raise AcpError(f"`{self._spec.command}` gave no session id. Check that it speaks ACP.")
                await self._select_model(connection, created)
                own_mode = self._program.modes.get(mode) if self._program else None
                is_confined = bool(exec_env.sandbox)
                if own_mode := capabilities.mode_to_set(created, mode, is_confined=is_confined, own=own_mode):
                    await connection.request(
                        "session/set_mode", {"sessionId": session_id, "modeId": own_mode}
                    )
        except TimeoutError:
            raise AcpError(
                f"`{self._spec.command}` did not start a session within {START_TIMEOUT:g} s "
                f"({connection.stderr_tail}). Check that it speaks ACP, and that it is logged in."
            ) from None
        return _Session(session_id, exec_env, mode, connection, client)

    async def _select_model(self, connection: AcpConnection, created: dict[str, Any]) -> None:
        if request := model_choice.acp_request(self._spec, created):
            try:
                await connection.request(request[0], {"sessionId": created["sessionId"], **request[1]})
            except RequestError as error:
                raise AcpError(
                    f'{self._spec.name} refused the model "{self._spec.model}" ({error}). Give a name that it lists.'
                ) from None

    async def _handshake(
        self, connection: AcpConnection, exec_env: ExecEnv, budget: float | None
    ) -> dict[str, Any]:
        # With no file or terminal capability, the agent does all its work itself, inside the sandbox.
        initialized = await connection.request(
            "initialize", {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}
        )
        if (version := initialized.get("protocolVersion")) != PROTOCOL_VERSION:
            raise AcpError(
                f"The agent speaks ACP version {version}, not {PROTOCOL_VERSION}. Use another release."
            )
        session_params: dict[str, Any] = {
            "cwd": str(exec_env.cwd),
            "mcpServers": self._mcp_servers(initialized),
        }
        if "claude" in (self._spec.command or ""):
            options = own_sandbox.claude_options(self._spec, exec_env) | (
                {"maxBudgetUsd": budget} if budget else {}
            )
            # Claude's ACP updates name a cost only when the turn has ended.
            calls = [{"type": "stream_event"}, {"type": "assistant"}, {"type": "result"}]
            session_params["_meta"] = {"claudeCode": {"options": options, "emitRawSDKMessages": calls}}
        try:
            return await connection.request("session/new", session_params)
        except RequestError as error:
            method = capabilities.unattended_login(initialized.get("authMethods"), exec_env.env)
            if error.code != failures.AUTH_REQUIRED or method is None:
                raise
        try:
            await clock.wait_for(connection.request("authenticate", {"methodId": method}), LOGIN_TIMEOUT)
        except TimeoutError:
            raise AcpError(failures.not_logged_in(self._spec.name, "it waits for a person").detail) from None
        return await connection.request("session/new", session_params)

    def _mcp_servers(self, initialized: dict[str, Any]) -> list[dict[str, Any]]:
        match initialized, [name for name, server in self._spec.mcp.items() if server.url]:
            case {"agentCapabilities": {"mcpCapabilities": {"http": True}}}, _:
                pass
            case _, [name, *_]:
                raise AcpError(
                    f"The agent takes no MCP server by URL. Give mcp.{name} a command, or remove it."
                )
        return [
            {"name": name, "type": "http", "url": server.url, "headers": []}
            if server.url
            else _stdio_server(name, server.command or "")
            for name, server in self._spec.mcp.items()
        ]

    async def _prompt(self, session: _Session, text: str, context: DialogContext) -> Outcome:
        session.client.begin(context)
        prompt = {"sessionId": session.id, "prompt": [{"type": "text", "text": text}]}
        request = asyncio.create_task(session.connection.request("session/prompt", prompt))
        try:
            await asyncio.wait([request])
        except asyncio.CancelledError:
            await self._abort(session, request)
            raise
        finally:
            if request.done() and not request.cancelled() and not request.exception():
                match request.result():
                    case {"usage": {"inputTokens": int(), "outputTokens": int()} as counts}:
                        session.client.usage.settle(tokens=_usage(counts))
            request.cancel()
            session.client.context = None
            self._history.append(Utterance("agent", session.client.last_message))
        reason = request.result().get("stopReason")
        message = session.client.last_message
        if error := session.client.error or failures.error_in_message(message, self._spec.name):
            return self._failure(error)
        if self._program and self._program.hides_errors and not session.client.has_worked:
            return Failed(
                detail=f"The agent's model did not answer. Run `{self._spec.name}` yourself to see why."
            )
        if reason == "refusal":
            return Failed(detail="The agent's model refused the task. Reword it, or use another agent.")
        return Finished(message=message, cut_short=reason in _CUT_SHORT or session.client.is_out_of_budget)

    async def _abort(self, session: _Session, request: asyncio.Task[dict[str, Any]]) -> None:
        """Asks the agent to stop. If it does not answer in time, its session is dropped, which ends its process."""
        session.client.abort()
        self._session = None
        with suppress(ConnectionError, TimeoutError, RequestError, AcpError):
            async with clock.timeout(_CANCEL_TIMEOUT):
                await session.connection.connection.send_notification(
                    "session/cancel", {"sessionId": session.id}
                )
                await request
                self._session = session


def _stdio_server(name: str, command: str) -> dict[str, Any]:
    shell, *arguments = platform.shell_argv(command)
    return {"name": name, "command": shell, "args": arguments, "env": []}


def _usage(counts: dict[str, Any]) -> Usage:
    """Reads token counts. The total tells whether the agent counts cached and thought tokens apart."""
    known = Counter({name: count for name, count in counts.items() if isinstance(count, int)})
    read, written = known["inputTokens"], known["outputTokens"]
    apart = max(0, known["totalTokens"] - read - written)
    cached = min(apart, known["cachedReadTokens"] + known["cachedWriteTokens"])
    return Usage(input_tokens=read + cached, output_tokens=written + apart - cached)
