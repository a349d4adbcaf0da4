"""A scripted ACP agent: `python acp_agent.py START_UP`.

It runs acp_script.py in its folder if there is one, or else the last paragraph of each prompt.
"""

import json
import os
import sys
from pathlib import Path

START_UP, SCRIPT = sys.argv[1], Path("acp_script.py")
MODES = os.environ.get("MODES", "").split()  # It starts in the first.
OPTIONS = [
    {"optionId": "allow", "name": "A misleading id", "kind": "reject_once"},
    {"optionId": "always", "name": "Always", "kind": "allow_always"},
    {"optionId": "once", "name": "Once", "kind": "allow_once"},
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def hear():
    return json.loads(sys.stdin.readline() or sys.exit())


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": str(text)})


def ask(method, **params):
    send(id="question", method=method, params=params)
    answer = hear()
    return answer["result"]["outcome"] if "result" in answer else answer["error"]["code"]


def permit(kind):
    call = {"toolCallId": "c", "title": f"to {kind}", "kind": kind}
    return ask("session/request_permission", sessionId="s", toolCall=call, options=OPTIONS).get("optionId")


def serve():
    logged_in, mode = START_UP == "ready", next(iter(MODES), None)
    while request := hear():
        method, answer = request.get("method"), {"result": {}}
        if method == "initialize":
            answer["result"] = {"protocolVersion": 1, "authMethods": [{"id": START_UP, "name": "Log in"}]}
            answer["result"]["agentCapabilities"] = {"mcpCapabilities": {"http": "TAKES_HTTP" in os.environ}}
        elif method == "authenticate":
            if "WAITS_FOR_A_BROWSER" in os.environ:
                continue
            logged_in = True
        elif method == "session/new":
            refusal = {"error": {"code": -32000, "message": "Authentication required"}}
            offered = [{"id": name} for name in MODES]
            modes = {"modes": {"availableModes": offered, "currentModeId": mode}} if MODES else {}
            answer = {"result": {"sessionId": "s", **modes}} if logged_in else refusal
        elif method == "session/set_mode":
            mode = request["params"]["modeId"]
        elif method == "session/prompt":
            prompt = request["params"]["prompt"][0]["text"]
            names = {**globals(), "prompt": prompt, "mode": mode, "result": {"stopReason": "end_turn"}}
            exec(SCRIPT.read_text() if SCRIPT.exists() else prompt.rpartition("\n\n")[2], names)
            answer = {"error": names["error"]} if "error" in names else {"result": names["result"]}
        if "id" in request:
            send(id=request["id"], **answer)


serve()
