import { ApiError } from "../api/client";
import type { Entries } from "../ui/Form";

/** What a person wrote for an agent. A blank text would spend a turn on nothing, so it is refused at its field. */
export function wordsIn(form: Entries, name: string): string {
  if (/[^\s\p{Cf}\p{Cc}]/u.test(form.text(name))) return form.text(name);
  const refusal = "This is blank. Say what the agent should do.";
  throw new ApiError("VALIDATION_ERROR", refusal, { [name]: refusal });
}
