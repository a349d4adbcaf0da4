import type { Schemas } from "../api/client";
import type { StreamEvent } from "../api/stream";
import { firstLine } from "../ui/format";
import type { Line } from "../ui/Log";
import { VERDICT_TONES } from "./phases";
import type { Cause } from "./remedies";

const LONGEST_LINE = 2000;
const PIECES = new RegExp(`.{1,${LONGEST_LINE}}`, "gsu");

/** A run's events as lines. Output comes in pieces that may end in the middle of one. */
export class Transcript {
  readonly lines: Line[] = [];
  cursor = 0;
  private unfinished = false;
  /** Where the output since the last line of another kind begins. */
  private outputStart = 0;

  add(event: StreamEvent): void {
    if (event.id <= this.cursor) return;
    this.cursor = event.id;
    if (event.kind === "run.output") {
      const text = (this.unfinished ? this.lines.pop()?.text : "") + String(event.data.text);
      this.unfinished = !text.endsWith("\n");
      this.push({ text: text.replace(/\n$/, "") });
      return;
    }
    if (event.data.retracts) this.lines.length = this.outputStart;
    for (const line of linesOf(event)) {
      this.unfinished = false;
      this.push(line);
      this.outputStart = this.lines.length;
    }
  }

  private push({ text, look }: Line): void {
    for (const line of text.split("\n")) {
      for (const piece of line.length > LONGEST_LINE ? (line.match(PIECES) ?? []) : [line]) {
        this.lines.push({ text: piece, look });
      }
    }
  }
}

function said({ claim, summary }: StreamEvent["data"]): Line {
  return { text: `The agent says (${claim}): ${firstLine(`${summary}`)}` };
}

export function linesOf({ kind, data }: StreamEvent): Line[] {
  if (kind === "run.notice") return [{ text: `${data.text}`, look: "muted" }];
  if (kind === "run.tool") return [{ text: `› ${data.text}`, look: "muted" }];
  if (kind === "run.report") return [said(data)];
  if (kind === "run.iteration") {
    const { result, status } = data as Schemas["Iteration"];
    return [
      ...(data.is_reported ? [] : [said(data)]),
      { text: `Gema0 finds ${result}`, look: status ? VERDICT_TONES[status] : "muted" },
    ];
  }
  if (kind !== "run.state" || !data.is_new) return [];
  if (data.action === "turn") {
    return [
      { text: `Iteration ${Number(data.iteration) + 1} of at most ${data.max_iterations}`, look: "heading" },
    ];
  }
  if (data.action === "plan" || data.action === "audit")
    return [{ text: `Asking the ${data.owner}`, look: "muted" }];
  if (data.phase === "blocked") return [{ text: `Blocked: ${(data.cause as Cause).message}`, look: "warn" }];
  return data.phase === "done" ? [{ text: `${data.title ?? "Done"}.`, look: "good" }] : [];
}
