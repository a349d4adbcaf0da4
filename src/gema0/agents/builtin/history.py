"""The messages of a dialog, and how they are kept within the model's context window."""

from dataclasses import dataclass, replace
from typing import Self

from pydantic import ValidationError
from pydantic_ai import messages as wire

from gema0.agents.dialog import SUMMARISE, DialogHistory, summarised
from gema0.agents.model import Model, TooLong
from gema0.core.agent import Failed, RateLimited
from gema0.core.text import clip, fenced

SMALLEST_BUDGET = 400  # Characters.
_MOST_PARTS = 12


@dataclass
class History:
    messages: list[wire.ModelMessage]

    @classmethod
    def of(cls, past: DialogHistory) -> Self:
        if past.memory:
            try:
                return cls(wire.ModelMessagesTypeAdapter.validate_json(past.memory))
            except ValidationError:
                pass  # Another version wrote the memory, so the plain transcript is used.
        return cls(
            [
                wire.ModelRequest.user_text_prompt(said.text)
                if said.speaker == "user"
                else wire.ModelResponse([wire.TextPart(said.text)])
                for said in past.said
                if said.text
            ]
        )

    def to_json(self) -> str:
        return wire.ModelMessagesTypeAdapter.dump_json(self.messages).decode()

    @property
    def size(self) -> int:
        return sum(len(_text(message)) for message in self.messages)

    def with_instructions(self, instructions: str) -> list[wire.ModelMessage]:
        """The messages to send. Instructions are not stored, since they change between replies."""
        *earlier, last = self.messages
        assert isinstance(last, wire.ModelRequest)
        return [*earlier, replace(last, instructions=instructions)]

    async def compact(self, model: Model, task: str, budget: int) -> str | RateLimited | Failed:
        """Put a summary in place of the older messages. The task and the latest steps stay word for word."""
        cut, kept = len(self.messages), 0
        for index in range(len(self.messages) - 1, 0, -1):
            kept += len(_text(self.messages[index]))
            if kept > budget // 3 or any(
                isinstance(p, wire.UserPromptPart) for p in self.messages[index].parts
            ):
                break
            if isinstance(self.messages[index], wire.ModelResponse):  # A call stays with its result.
                cut = index
        older = (_text(message).removesuffix(task) for message in self.messages[:cut])
        summary = await _condensed(model, "\n\n".join(older), SUMMARISE, budget)
        if isinstance(summary, str):
            opening = f"{summarised(summary)[0].text}\n\nThe user's latest message:\n\n{task}"
            self.messages[:cut] = [wire.ModelRequest.user_text_prompt(opening)]
        return summary

    async def condensed(self, model: Model, request: str, budget: int) -> str | RateLimited | Failed:
        return await _condensed(model, "\n\n".join(map(_text, self.messages)), request, budget)


async def _condensed(model: Model, text: str, request: str, budget: int) -> str | RateLimited | Failed:
    """Has the model answer a request about a text. A long one is read in parts, each with the last answer."""
    so_far = ""
    while text:
        text = clip(text, _MOST_PARTS * budget)
        part = f"{so_far}\n\n{text[:budget]}"
        answer = await model.answer(
            [wire.ModelRequest.user_text_prompt(f"{fenced(part)}\n\n{request}")], quietly=True
        )
        if isinstance(answer, RateLimited | Failed):
            return answer
        if isinstance(answer, wire.ModelResponse):
            so_far, text = answer.text or part, text[budget:]
        elif budget > SMALLEST_BUDGET:
            budget = smaller_budget(min(budget, len(text)), answer)
        else:
            return does_not_fit(answer)
        so_far = clip(so_far, budget // 4)
    return so_far


def smaller_budget(refused_size: int, refusal: TooLong) -> int:
    """Returns the characters to try next. It leaves room for the answer, and for the dialog to go on."""
    return max(SMALLEST_BUDGET, int(refused_size * refusal.share / 2))


def does_not_fit(refusal: TooLong) -> Failed:
    size = f" of {refusal.window} tokens" if refusal.window else ""
    return Failed(
        detail=f"The message does not fit the model's context{size}, with its instructions and tools. "
        "Shorten it, give the model's server a larger context, or use another model."
    )


def _text(message: wire.ModelMessage) -> str:
    lines = []
    for part in message.parts:
        match part:
            case wire.ToolCallPart():
                lines.append(f"call {part.tool_name}: {part.args}")
            case wire.UserPromptPart() | wire.TextPart() | wire.ToolReturnPart():
                lines.append(f"{part.part_kind}: {part.content}")
    return "\n".join(lines)
