"""Names this process so that another on the same machine can tell whether it still lives."""

import os
import socket
from contextlib import suppress
from pathlib import Path


def this_process() -> str:
    return f"{_machine()} {os.getpid()} {_birth(os.getpid()):.2f}"


def describe(holder: str) -> str:
    machine, pid, _ = holder.rsplit(" ", 2)
    return f"process {pid} on {machine.partition('/')[0]}"


def is_dead(holder: str) -> bool:
    """True if the holder's process is known to have ended."""
    import psutil  # Slow to import, and runs at rest have no holder.

    machine, pid, born = holder.rsplit(" ", 2)
    if machine != _machine():
        return False
    try:
        process = psutil.Process(int(pid))
        # A process id is used again, so the time of birth must match too.
        return process.status() == psutil.STATUS_ZOMBIE or abs(_birth(process.pid) - float(born)) > 1.5
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def _birth(pid: int) -> float:
    import psutil

    # Counted from the boot, because Linux shifts both times when the clock is set.
    return psutil.Process(pid).create_time() - psutil.boot_time()


def _machine() -> str:
    # Containers may share a host name while their process ids mean different processes.
    with suppress(OSError):
        return f"{socket.gethostname()}/{Path('/proc/self/ns/pid').readlink()}"
    return socket.gethostname()
