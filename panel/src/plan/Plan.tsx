import { useQuery } from "@tanstack/react-query";
import { Check, Import, ListChecks, Play, Plus, Sparkles } from "lucide-react";
import { useSearchParams } from "wouter";
import { api, body, inProject } from "../api/client";
import { canEdit } from "../api/rights";
import type { Project } from "../projects/ProjectMark";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { Empty, Loaded } from "../ui/states";
import { useAction } from "../ui/useAction";
import { Board } from "./Board";
import { DigestCard } from "./DigestCard";
import { DraftDialog, ItemDialog, RunPlanDialog } from "./dialogs";
import { Graph } from "./Graph";
import { ImportDialog } from "./ImportDialog";
import { usePlan } from "./items";
import "./plan.css";

export function Plan({ project }: { project: Project }) {
  const params = inProject(project.id);
  const [search, setSearch] = useSearchParams();
  const isGraph = search.get("view") === "graph";
  const digest = useQuery({
    queryKey: ["digest", project.id],
    queryFn: () => body(api.GET("/api/v2/projects/{project_id}/plan/run", { params })),
  }).data;
  const approve = useAction((item_ids: string[]) =>
    api.POST("/api/v2/projects/{project_id}/plan/approve", { params, body: { item_ids } }),
  );
  const hasLabels =
    digest?.labels.some(({ is_followed, problems }) => is_followed || problems.length) ||
    !!digest?.issues.length;
  const isEditable = canEdit(project);
  const additions = isEditable && (
    <>
      <Button icon={Import} onClick={() => openDialog(<ImportDialog project={project} />)}>
        Import
      </Button>
      <Button icon={Sparkles} onClick={() => openDialog(<DraftDialog project={project} />)}>
        Draft
      </Button>
      <Button icon={Plus} onClick={() => openDialog(<ItemDialog project={project} />)}>
        Add item
      </Button>
    </>
  );
  return (
    <Loaded query={usePlan(project.id)}>
      {(items) =>
        items.length || hasLabels || (digest?.done.length && digest.status !== "accepted") ? (
          <div className="sheet full">
            <div className="row wrap">
              <div className="segments">
                <Button look="quiet" aria-pressed={!isGraph} onClick={() => setSearch({})}>
                  Board
                </Button>
                <Button look="quiet" aria-pressed={isGraph} onClick={() => setSearch({ view: "graph" })}>
                  Graph
                </Button>
              </div>
              <span className="grow" />
              {additions}
              {isEditable && items.some(({ status }) => status === "proposed") && (
                <Button
                  icon={Check}
                  busy={approve.isPending}
                  onClick={() =>
                    approve.mutate(items.filter(({ status }) => status === "proposed").map(({ id }) => id))
                  }
                >
                  Approve all
                </Button>
              )}
              {isEditable && digest?.status !== "running" && (
                <Button
                  look="primary"
                  icon={Play}
                  onClick={() => openDialog(<RunPlanDialog project={project} kept={digest} />)}
                >
                  Run the plan
                </Button>
              )}
            </div>
            {digest && (digest.status !== "idle" || hasLabels) && (
              <DigestCard project={project} digest={digest} />
            )}
            {isGraph && items.length ? (
              <Graph project={project} items={items} />
            ) : (
              <Board project={project} items={items} />
            )}
          </div>
        ) : (
          <Empty icon={ListChecks} title="The plan is empty" actions={additions}>
            List the work as items. Gema0 runs them in the order of their dependencies, and proves each merge.
          </Empty>
        )
      }
    </Loaded>
  );
}
