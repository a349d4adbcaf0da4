"""Makes a command of an async function, which gets the open installation and may return what to print."""

import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from gema0.cli.options import Json
from gema0.cli.shell import Exit, call, print_json, say

if TYPE_CHECKING:
    from gema0.service.installation import Installation


class Output(NamedTuple):
    """A command that returns this takes --json."""

    document: object
    text: str
    status: Exit = Exit.OK


Handler = Callable[..., Awaitable[Output | str | None]]
# Makes the handler's first argument from the installation. It may change the values that were typed.
Prepare = Callable[["Installation", dict[str, Any]], Awaitable[object]]


def command(
    group: typer.Typer, name: str | None = None, *, prepare: Prepare | None = None
) -> Callable[[Handler], None]:
    """Registers a handler. Its parameters after the first are the command's arguments and options."""

    def register(handler: Handler) -> None:
        signature = inspect.signature(handler)
        typed = list(signature.parameters.values())[1:]
        if signature.return_annotation is Output:
            typed.append(
                inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Json)
            )

        @wraps(handler)
        def run(**values: Any) -> None:
            async def handle(app: "Installation") -> Output | str | None:
                first = await prepare(app, values) if prepare else app
                return await handler(first, **{name: values[name] for name in list(signature.parameters)[1:]})

            result = call(handle)
            if isinstance(result, Output):
                print_json(result.document) if values["as_json"] else say(result.text)
                raise typer.Exit(result.status)
            if result:
                say(result)

        run.__annotations__ = {each.name: each.annotation for each in typed}
        vars(run)["__signature__"] = inspect.Signature(typed)
        group.command(name)(run)

    return register
