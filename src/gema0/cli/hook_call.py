"""One call of a hook by an agent. It never exits with 2, which an agent takes for a refusal."""

import json
import sys

from gema0.core.errors import Gema0Error
from gema0.service.hooks import quick
from gema0.service.hooks.protocols import PROTOCOLS, Answer, Command, HookProtocol


def respond(command: Command, agent: str) -> None:
    if (protocol := PROTOCOLS.get(agent)) is None:
        sys.exit(f"error: Gema0 has no hook for that agent. Give one of: {', '.join(PROTOCOLS)}.")
    try:
        answer = _answer(protocol, command)
    except Exception as error:  # A fault of Gema0's must not trap the session.
        task = "judge this work" if command == "stop" else "note the checkout"
        answer = Answer(notice=f"Gema0 could not {task}. {_described(error)}")
        print(answer.notice, file=sys.stderr)
    print(json.dumps(protocol.reply(command, answer)))


def _answer(protocol: HookProtocol, command: Command) -> Answer:
    sent = "" if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    event = protocol.event(command, sent)
    if event is None or not (folders := quick.to_examine(protocol.name, event)):
        return Answer()
    from gema0.cli.shell import call
    from gema0.service.hooks import events

    return call(lambda app: events.answer(app, event, folders))


def _described(error: Exception) -> str:
    from gema0.core.text import one_line
    from gema0.workspace.environment import live_masker

    text = str(error) if isinstance(error, Gema0Error | OSError) else f"It met a fault of its own: {error!r}"
    return one_line(live_masker().mask(text), 1000)
