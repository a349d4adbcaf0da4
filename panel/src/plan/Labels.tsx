import { Tag } from "lucide-react";
import { api, inProject, type Schemas } from "../api/client";
import { canEdit } from "../api/rights";
import type { Project } from "../projects/ProjectMark";
import { Button } from "../ui/Button";
import { counted, dollars } from "../ui/format";
import { Time } from "../ui/Time";
import { useAction } from "../ui/useAction";

type Label = Schemas["LabelStanding"];

/** The rows of a digest for each label that is followed, or that has something to tell. */
export function Labels({ project, labels }: { project: Project; labels: Label[] }) {
  const unfollow = useAction((label: string) =>
    api.POST("/api/v2/projects/{project_id}/plan/import", {
      params: inProject(project.id),
      body: { label, follow: false },
    }),
  );
  return labels
    .filter(({ is_followed, error, problems }) => is_followed || error || problems.length)
    .map((label) => (
      <li key={label.id} className="top">
        <Tag className={label.error ? "warn" : "info"} />
        <div className="grow stack tight">
          <span>
            {label.is_followed ? "Following" : "Issues with"} <strong>{label.name}</strong>
          </span>
          {label.is_followed && (
            <small>
              {usedBy(label)} in the last 24 hours. {label.limit_reached}{" "}
              {label.synced_at && (
                <>
                  Read <Time at={label.synced_at} />.
                </>
              )}
            </small>
          )}
          {label.error && <p className="warn">{label.error}</p>}
          {label.problems.map(({ number, title, url, is_taken, problem }) => (
            <small key={number}>
              <IssueLink url={url} /> {title}
              {is_taken ? "" : " is not taken"}: {problem}
            </small>
          ))}
        </div>
        {label.is_followed && canEdit(project) && (
          <Button busy={unfollow.isPending} onClick={() => unfollow.mutate(label.name)}>
            Stop following
          </Button>
        )}
      </li>
    ));
}

export function IssueLink({ url }: { url: string }) {
  return (
    <a href={/^https?:/.test(url) ? url : undefined} target="_blank" rel="noreferrer">
      #{url.split("/").at(-1)}
    </a>
  );
}

function usedBy({ runs, daily_runs, cost_usd, daily_cost }: Label): string {
  const started = daily_runs ? `${runs} of ${counted(daily_runs, "run")}` : counted(runs, "run");
  if (daily_cost) return `${started} and ${dollars(cost_usd)} of ${dollars(daily_cost)}`;
  return cost_usd ? `${started} and ${dollars(cost_usd)}` : started;
}
