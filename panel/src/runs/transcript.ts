import type { Schemas } from "../api/client";
import type { News } from "../api/stream";
import { firstLine } from "../ui/format";
import type { Line } from "../ui/Log";
import { VERDICT_TONES, withoutCommand } from "./phases";

const LONGEST_LINE = 2000;
const PIECES = new RegExp(`.{1,${LONGEST_LINE}}`, "gsu");

/** A run's events as lines. Output comes in pieces that may end in the middle of one. */
export class Transcript {
  readonly lines: Line[] = [];
  cursor = 0;
  private unfinished = false;

  add(news: News): void {
    if (news.id <= this.cursor) return;
    this.cursor = news.id;
    if (news.kind === "run.output") {
      const text = (this.unfinished ? this.lines.pop()?.text : "") + String(news.data.text);
      this.unfinished = !text.endsWith("\n");
      this.push({ text: text.replace(/\n$/, "") });
      return;
    }
    for (const line of linesOf(news)) {
      this.unfinished = false;
      this.push(line);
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

export function linesOf({ kind, data }: News): Line[] {
  if (kind === "run.notice") return [{ text: `${data.text}`, look: "muted" }];
  if (kind === "run.tool") return [{ text: `› ${data.text}`, look: "muted" }];
  if (kind === "run.iteration") {
    const { claim, summary, result, status } = data as Schemas["Iteration"];
    return [
      { text: `The agent says (${claim}): ${firstLine(summary)}` },
      { text: `Gema0 finds ${result}`, look: VERDICT_TONES[status ?? "failed"] },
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
  if (data.phase === "blocked")
    return [{ text: `Blocked: ${withoutCommand(String(data.detail))}`, look: "warn" }];
  return data.phase === "done" ? [{ text: "Done, and verified.", look: "good" }] : [];
}
