import { Link } from "wouter";
import { useWorkers } from "../api/queries";
import { Notice } from "../ui/states";

/** Shown only while no healthy worker has these labels. */
export function NoWorker({ needs = [] }: { needs?: string[] }) {
  const workers = useWorkers().data;
  if (
    !workers ||
    workers.some(({ health, labels }) => health === "healthy" && needs.every((need) => labels.includes(need)))
  )
    return null;
  return (
    <Notice
      tone="warn"
      actions={
        <Link href="/settings/workers" className="button">
          Workers
        </Link>
      }
    >
      <strong>No worker {needs.length ? `has the labels ${needs.join(", ")}` : "is running"}</strong>
      <p>
        Runs wait until you start one with <code>gema0 worker</code>.
      </p>
    </Notice>
  );
}
