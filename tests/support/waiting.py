import asyncio
import inspect
import time

_LONGEST_PAUSE = 0.25


async def eventually(condition, timeout=200):
    """The first true value of `condition`. The timeout only keeps a broken test from hanging."""
    started = time.monotonic()
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        waited = time.monotonic() - started
        assert waited < timeout, f"Waited {timeout} s for {_described(condition)}\nIt last gave {value!r}."
        # Asking often would take the CPU from the work that is awaited.
        await asyncio.sleep(min(_LONGEST_PAUSE, 0.02 + waited / 5))


def _described(condition):
    """The source of a condition, with the values of the variables that it closes over."""
    if not inspect.isfunction(condition):
        return repr(condition)
    variables = inspect.getclosurevars(condition).nonlocals
    values = "".join(f"\n  {name} = {value!r:.300}" for name, value in variables.items())
    return f"{condition.__qualname__}:\n{inspect.getsource(condition).rstrip()}{values}"
