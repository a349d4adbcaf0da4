import { CircleCheck, CirclePause, GitMerge, GitPullRequest, type LucideIcon, Square } from "lucide-react";
import { lazy } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { api, body, inProject, type Schemas } from "../api/client";
import { canEdit } from "../api/rights";
import { type Project, ProjectMark } from "../projects/ProjectMark";
import { AutoLandLines, RequestLink, RevertButton } from "../runs/autoLand";
import { AcceptDialog, type Landing, PullRequestDialog } from "../runs/landing";
import { explained } from "../runs/remedies";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { counted, dollars, duration, spoken } from "../ui/format";
import { Badge } from "../ui/states";
import { toast } from "../ui/toasts";
import { useAction } from "../ui/useAction";
import { Labels } from "./Labels";

const PlanChanges = lazy(() => import("./PlanChanges"));

type Digest = Schemas["Digest"];
type Entry = Digest["done"][number];

const TONES = { idle: "plain", running: "info", done: "good", blocked: "warn", accepted: "plain" } as const;
const COUNTED = ["done", "unmerged", "running", "blocked", "waiting", "proposed"] as const;
const LEFT = ["running", "blocked", "waiting", "unmerged"] as const;
const MOST_LISTED = 12;

/** Away from the plan's board, it also names the project. */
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
  const items = digest.done.filter(({ is_answer, accepted_into }) => !(is_answer || accepted_into)).length;
  const notLanded = (entries: Entry[]) =>
    entries.filter((entry) => !digest.landed.some(({ item_id }) => item_id === entry.item_id));
  const landing: Landing = {
    items,
    projectId: project.id,
    squash: digest.squash,
    summary: `${counted(digest.done.filter(({ accepted_into }) => !accepted_into).length, "item")}, as proven at ${digest.head?.slice(0, 7)}.`,
    hasRequest: digest.pull_requests.length > 0,
    preview: (into) =>
      body(
        api.GET("/api/v2/projects/{project_id}/plan/run/accept", { params: { ...params, query: { into } } }),
      ),
    async accept(options) {
      const request = { params, body: { ...options, head: digest.head } };
      return (await body(api.POST("/api/v2/projects/{project_id}/plan/run/accept", request))).items;
    },
    async update(into) {
      const { items } = await body(
        api.POST("/api/v2/projects/{project_id}/plan/run/update", { params, body: { into } }),
      );
      if (items[0]) navigate(`/runs/${items[0].id}`);
      else toast("The plan's work is proven with that branch as it is.");
    },
    publish: async (options) =>
      (await body(api.POST("/api/v2/projects/{project_id}/plan/run/pr", { params, body: options }))).items,
  };
  const hasWork = items > 0;
  const { status, seconds, max_time, halt_cause } = digest;
  const isPartial = status === "accepted" && LEFT.some((group) => digest[group].length);
  const facts = [
    ...COUNTED.filter((group) => digest[group].length).map((group) => `${digest[group].length} ${group}`),
    digest.landed.length > 0 && `${digest.landed.length} landed by itself`,
    digest.issues.length > 0 && `${counted(digest.issues.length, "issue")} finished`,
    status !== "idle" && duration(seconds) + (max_time ? ` of ${duration(max_time)}` : ""),
    costOf(digest),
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
        <Badge tone={isPartial ? "warn" : TONES[status]}>
          {status === "running" && !digest.is_held
            ? "Queued"
            : isPartial
              ? "Partly accepted"
              : spoken(status)}
        </Badge>
        <small className="section-title">{facts.filter(Boolean).join(" · ")}</small>
        {canEdit(project) && (status === "running" || digest.may_go_on) && (
          <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
            Stop the plan
          </Button>
        )}
        {hasWork && (
          <Button onClick={() => openDialog(<PlanChanges projectId={project.id} />)}>Changes</Button>
        )}
        {canEdit(project) && (status === "done" || status === "blocked") && hasWork && (
          <>
            <Button icon={GitPullRequest} onClick={() => openDialog(<PullRequestDialog landing={landing} />)}>
              Pull request
            </Button>
            <Button
              icon={GitMerge}
              title={`Merge ${digest.branch}`}
              onClick={() => openDialog(<AcceptDialog landing={landing} />)}
            >
              Accept what is done
            </Button>
          </>
        )}
      </li>
      {halt_cause && status !== "running" && <li className="muted">{explained(halt_cause)}</li>}
      <Labels project={project} labels={digest.labels} />
      {digest.warnings.map((text) => (
        <li key={text} className="warn">
          {text}
        </li>
      ))}
      <Entries entries={digest.blocked} icon={CirclePause} tone="warn" />
      <Entries
        entries={notLanded(digest.unmerged)}
        icon={GitMerge}
        tone="warn"
        about="It ran alone, and is not merged. Accept it on its run's page."
      />
      <Entries entries={digest.landed} icon={CircleCheck} tone="good" canRevert={canEdit(project)} />
      <Entries entries={notLanded(digest.issues)} icon={GitPullRequest} tone="good" />
      {(isAway || status !== "accepted") && (
        <Entries entries={notLanded(digest.done)} icon={CircleCheck} tone="good" />
      )}
    </ul>
  );
}

/** The limit counts from the last start, so what was spent before that stands apart. */
function costOf({ cost_usd, spent_usd, max_cost }: Digest): string | false {
  if (cost_usd === null && !spent_usd) return false;
  const total = cost_usd ?? 0;
  if (!max_cost) return dollars(total);
  const inAll = total - spent_usd >= 0.005 ? `, ${dollars(total)} in all` : "";
  return `${dollars(spent_usd)} of ${dollars(max_cost)}${inAll}`;
}

function Result({ summary, needs_person, headline, size }: Partial<Entry>) {
  const said = [{ title: "The agent says", quote: summary }, ...(needs_person ?? [])];
  return (
    <div className="stack tight">
      {said.map(
        ({ title, quote }) =>
          quote && (
            <p key={title} className="digest-word">
              <span className="muted">{title}: </span>
              {quote}
            </p>
          ),
      )}
      {needs_person
        ?.flatMap(({ items }) => items)
        .map(({ code, text }) => (
          <small key={code + text}>
            <code>{code}</code> {text}
          </small>
        ))}
      <small className="headline">{[headline, size].filter(Boolean).join(" · ")}</small>
    </div>
  );
}

function Entries({
  entries,
  icon: Icon,
  tone,
  about,
  canRevert,
}: {
  entries: Entry[];
  icon: LucideIcon;
  tone: string;
  about?: string;
  canRevert?: boolean;
}) {
  return (
    <>
      {entries.slice(0, MOST_LISTED).map(({ item_id, title, run_id, cause, cost_usd, ...result }) => (
        <li key={item_id} className="top">
          <Icon className={tone === "good" && result.assurance !== "proven" ? "info" : tone} />
          <div className="grow">
            {run_id ? (
              <Link href={`/runs/${run_id}`} className="plain">
                {title}
              </Link>
            ) : (
              title
            )}
            {(cause ?? about) && <p className="run-cause">{cause ? explained(cause) : about}</p>}
            {result.headline && <Result {...result} />}
            {result.auto_land && !result.is_answer && (
              <AutoLandLines
                landing={result.auto_land}
                isAccepted={!!result.accepted_into}
                isReverted={result.is_reverted}
              />
            )}
          </div>
          {cost_usd !== null && <small>{dollars(cost_usd)}</small>}
          <RequestLink url={result.pull_request} />
          {result.accepted_into && canRevert && run_id && !result.is_reverted && (
            <RevertButton id={run_id} title={title} branch={result.accepted_into} />
          )}
        </li>
      ))}
      {entries.length > MOST_LISTED && <li className="muted">and {entries.length - MOST_LISTED} more</li>}
    </>
  );
}
