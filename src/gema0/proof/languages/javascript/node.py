"""Adds hooks to every Node process of a check."""

import json
from pathlib import Path

from gema0.proof.runners.launch import Launch

HOOKS = Path(__file__).parent / "hooks"
# A script that sets NODE_OPTIONS drops ours, so `node` is wrapped to add them again.
_NODE_WRAPPER = """#!/bin/sh
case $NODE_OPTIONS in
*"$PROOF_NODE_OPTIONS"*) ;;
*) export NODE_OPTIONS="$PROOF_NODE_OPTIONS $NODE_OPTIONS" ;;
esac
exec {program} "$@"
"""


def add_node_hook(launch: Launch, script: str) -> None:
    add_node_options(launch, f"--require {json.dumps(str(HOOKS / script), ensure_ascii=False)}")


def add_node_options(launch: Launch, options: str) -> None:
    is_first = "PROOF_NODE_OPTIONS" not in launch.env
    launch.prepend("NODE_OPTIONS", options)
    launch.prepend("PROOF_NODE_OPTIONS", options)
    if is_first and "NODE_OPTIONS" in launch.recipe:
        launch.add_wrapper("node", _NODE_WRAPPER)
