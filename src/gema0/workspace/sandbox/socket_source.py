"""Runs in a sandbox that has its own network: starts a command, and sends Gema0 sockets of that network.

It is a script, and imports nothing of Gema0's. Its arguments are Gema0's Unix socket, then the command.
"""

import socket
import subprocess
import sys
import threading


def _answer(channel: socket.socket) -> None:
    if sys.platform != "linux":
        raise OSError("The sandbox needs Linux")
    while family := channel.recv(1):
        try:
            with socket.socket(family[0]) as made:
                socket.send_fds(channel, [family], [made.fileno()])
        except OSError:  # The kernel may lack IPv6.
            channel.send(family)


def _main(address: str, *command: str) -> int:
    if sys.platform != "linux":
        raise OSError("The sandbox needs Linux")
    channel = socket.socket(socket.AF_UNIX)
    channel.connect(address)
    threading.Thread(target=_answer, args=(channel,), daemon=True).start()
    status = subprocess.call(command)
    return 128 - status if status < 0 else status


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
