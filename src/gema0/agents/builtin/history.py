"""The messages of a dialog, and how they are kept within the model's context window."""

from dataclasses import dataclass, replace
from typing import Self

from pydantic import ValidationError
from pydantic_ai import messages as wire

from gema0.agents.dialog import DialogHistory
from gema0.agents.model import Model, TooLong
from gema0.core.agent import Failed, RateLimited
from gema0.core.text import clip, fenced

_SUMMARISE = (
    "Summarise this dialog for the agent that goes on with it. Keep what the user wants and has decided, "
    "the files that were changed and how, what was learnt, what failed, and what is left to do."
)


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

    async def compact(self, model: Model, task: str, budget: int) -> RateLimited | Failed | None:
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
        older = clip("\n\n".join(map(_text, self.messages[:cut])), budget)
        request = wire.ModelRequest.user_text_prompt(f"{_SUMMARISE}\n\n{fenced(older)}")
        answer = await model.answer([request], quietly=True)
        if isinstance(answer, RateLimited | Failed):
            return answer
        summary = clip(older if isinstance(answer, TooLong) else answer.text or older, budget // 4)
        opening = (
            f"A summary of the dialog so far:\n{fenced(summary)}\n\nThe user's latest message:\n\n{task}"
        )
        self.messages[:cut] = [wire.ModelRequest.user_text_prompt(opening)]
        return None


def _text(message: wire.ModelMessage) -> str:
    lines = []
    for part in message.parts:
        match part:
            case wire.ToolCallPart():
                lines.append(f"call {part.tool_name}: {part.args}")
            case wire.UserPromptPart() | wire.TextPart() | wire.ToolReturnPart():
                lines.append(f"{part.part_kind}: {part.content}")
    return "\n".join(lines)
