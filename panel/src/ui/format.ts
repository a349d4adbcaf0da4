export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Without the marks of a Markdown heading, with which the text of an issue often begins. */
export const firstLine = (text: string) => (text.trim().split("\n", 1)[0] ?? "").replace(/^#{1,6} +/, "");

/** `test_removed` reads "Test removed". */
export const spoken = (word: string) => word.charAt(0).toUpperCase() + word.slice(1).replace(/[_.]/g, " ");

export const dollars = (amount: number) =>
  amount > 0 && amount < 0.01 ? "< $0.01" : `$${amount.toFixed(2)}`;

export function duration(seconds: number): string {
  if (seconds < 60) return `${Math.round(seconds)}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m`;
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? ` ${minutes % 60}m` : ""}`;
}

export function ago(seconds: number): string {
  if (seconds < 60) return "just now";
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ago`;
  return seconds < 86_400 ? `${Math.floor(seconds / 3600)}h ago` : `${Math.floor(seconds / 86_400)}d ago`;
}

export const matches = (text: string, query: string) =>
  text.toLocaleLowerCase().includes(query.trim().toLocaleLowerCase());

/** The fields of an event or an audit entry on one line, without ids and empty ones. */
export function described({ id, ids, fields, values, before, ...rest }: Record<string, unknown>): string {
  const text = (value: unknown) =>
    value && typeof value === "object" && !Array.isArray(value) ? JSON.stringify(value) : `${value ?? ""}`;
  const news = (values ?? {}) as Record<string, unknown>;
  const olds = (before ?? {}) as Record<string, unknown>;
  const facts = Object.entries(rest).filter(([, value]) => text(value));
  const was = (name: string) => (name in olds ? `: ${text(olds[name]) || "nothing"}` : "");
  const changes = ((fields ?? []) as string[]).map((name) =>
    name in news ? `${name}${was(name)} → ${text(news[name]) || "nothing"}` : `${name} changed`,
  );
  return [facts.map(([name, value]) => `${name}=${text(value)}`).join(" "), ...changes]
    .filter(Boolean)
    .join(" · ");
}

export const listed = (paths: string[]) =>
  paths.slice(0, 8).join(", ") + (paths.length > 8 ? ` and ${paths.length - 8} more` : "");
