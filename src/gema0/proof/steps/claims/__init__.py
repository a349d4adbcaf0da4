"""Checks claims. Each kind is the module of its name, with `async def check(trial) -> Ruling`."""
