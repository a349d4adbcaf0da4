export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const firstLine = (text: string) => text.trim().split("\n", 1)[0] ?? "";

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

export const matches = (text: string, wanted: string) =>
  text.toLocaleLowerCase().includes(wanted.trim().toLocaleLowerCase());

/** The fields of an event or an audit entry on one line, without ids and empty ones. */
export const described = (data: Record<string, unknown>) =>
  Object.entries(data)
    .filter(([name, value]) => name !== "id" && value !== null && `${value}` !== "")
    .map(
      ([name, value]) =>
        `${name}=${typeof value === "object" && !Array.isArray(value) ? JSON.stringify(value) : value}`,
    )
    .join(" ");
