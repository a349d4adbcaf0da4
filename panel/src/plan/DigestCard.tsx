import { CircleCheck, CirclePause, GitMerge, type LucideIcon, Square } from "lucide-react";
import { Link } from "wouter";
import { api, body, inProject, type Schemas } from "../api/client";
import { canEdit } from "../api/rights";
import { type Project, ProjectMark } from "../projects/ProjectMark";
import { withoutCommand } from "../runs/phases";
import { Button } from "../ui/Button";
import { dollars, duration, spoken } from "../ui/format";
import { Badge } from "../ui/states";
import { toast } from "../ui/toasts";
import { useAction } from "../ui/useAction";

type Digest = Schemas["Digest"];
type Entry = Digest["done"][number];

const TONES = { idle: "plain", running: "info", done: "good", blocked: "warn", accepted: "plain" } as const;
const COUNTED = ["done", "running", "blocked", "waiting", "proposed"] as const;
const MOST_LISTED = 5;

/** Away from the plan's board, it also names the project and what is done. */
export function DigestCard({
  project,
  digest,
  isAway,
}: {
  project: Project;
  digest: Digest;
  isAway?: boolean;
}) {
  const params = inProject(project.id);
  const stop = useAction(() => api.POST("/api/v2/projects/{project_id}/plan/run/stop", { params }));
  const accept = useAction(async () => {
    const { items } = await body(api.POST("/api/v2/projects/{project_id}/plan/run/accept", { params }));
    toast(`The work is now in ${[...new Set(items.map(({ into }) => into))].join(", ")}.`);
  });
  const { status, cost_usd, max_cost, seconds, halt } = digest;
  const facts = [
    ...COUNTED.filter((group) => digest[group].length).map((group) => `${digest[group].length} ${group}`),
    duration(seconds),
    cost_usd !== null && dollars(cost_usd) + (max_cost ? ` of ${dollars(max_cost)}` : ""),
  ];
  return (
    <ul className="card list">
      <li className="row wrap">
        {isAway && <ProjectMark project={project} />}
        {isAway && (
          <Link href={`/projects/${project.id}/plan`} className="plain">
            <strong>The plan of {project.name}</strong>
          </Link>
        )}
        <Badge tone={TONES[status]}>
          {status === "running" && !digest.is_held ? "Queued" : spoken(status)}
        </Badge>
        <small className="section-title">{facts.filter(Boolean).join(" · ")}</small>
        {canEdit(project) && status === "running" && (
          <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
            Stop the plan
          </Button>
        )}
        {canEdit(project) && (status === "done" || status === "blocked") && digest.done.length > 0 && (
          <Button
            icon={GitMerge}
            title={`Merge ${digest.branch}`}
            busy={accept.isPending}
            onClick={() => accept.mutate()}
          >
            Accept what is done
          </Button>
        )}
      </li>
      {halt && status === "blocked" && <li className="muted">{halt} Run the plan again to go on.</li>}
      <Entries entries={digest.blocked} icon={CirclePause} tone="warn" />
      {isAway && <Entries entries={digest.done} icon={CircleCheck} tone="good" />}
    </ul>
  );
}

function Entries({ entries, icon: Icon, tone }: { entries: Entry[]; icon: LucideIcon; tone: string }) {
  return (
    <>
      {entries.slice(0, MOST_LISTED).map(({ item_id, title, run_id, detail, cost_usd }) => (
        <li key={item_id} className="top">
          <Icon className={tone} />
          <div className="grow">
            {run_id ? (
              <Link href={`/runs/${run_id}`} className="plain">
                {title}
              </Link>
            ) : (
              title
            )}
            {detail && <p className="muted">{withoutCommand(detail)}</p>}
          </div>
          {cost_usd !== null && <small>{dollars(cost_usd)}</small>}
        </li>
      ))}
      {entries.length > MOST_LISTED && <li className="muted">and {entries.length - MOST_LISTED} more</li>}
    </>
  );
}
