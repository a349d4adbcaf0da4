import { GitBranch, MessageSquare, Play, Plus } from "lucide-react";
import { Link } from "wouter";
import { useProjects, useRepos } from "../api/queries";
import { canEdit } from "../api/rights";
import { NewRunDialog } from "../runs/NewRunDialog";
import { RunList } from "../runs/RunList";
import { useNewSession } from "../sessions/actions";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { Page, Tabs } from "../ui/Page";
import { Badge, Empty, Loaded, Missing } from "../ui/states";
import { type Project, ProjectMark } from "./ProjectMark";
import { isProjectTab, PROJECT_TABS, ProjectTab } from "./ProjectTab";

export default function ProjectPage({ id, tab = "runs" }: { id: string; tab?: string }) {
  const begin = useNewSession();
  return (
    <Loaded query={useProjects()}>
      {(projects) => {
        const project = projects.find((each) => each.id === id);
        if (!project) return <Missing>There is no such project, or it is not shared with you.</Missing>;
        return (
          <Page
            title={project.name}
            parent={<ProjectMark project={project} />}
            badge={!canEdit(project) && <Badge>View only</Badge>}
            actions={
              canEdit(project) && (
                <>
                  <Button icon={MessageSquare} onClick={() => begin.mutate(id)}>
                    New session
                  </Button>
                  <Button icon={Plus} onClick={() => openDialog(<NewRunDialog projectId={id} />)}>
                    New run
                  </Button>
                </>
              )
            }
            tabs={<Tabs base={`/projects/${id}`} current={tab} of={{ runs: "Runs", ...PROJECT_TABS }} />}
          >
            {isProjectTab(tab) ? <ProjectTab project={project} tab={tab} /> : <Runs project={project} />}
          </Page>
        );
      }}
    </Loaded>
  );
}

function Runs({ project }: { project: Project }) {
  const lacksCode = useRepos(project.id).data?.length === 0 && canEdit(project);
  const empty = lacksCode ? (
    <Empty
      icon={GitBranch}
      title="No repository yet"
      actions={
        <Link href={`/projects/${project.id}/git`} className="button primary">
          Add a repository
        </Link>
      }
    >
      A run needs code to work on. Clone a repository, or start a new one.
    </Empty>
  ) : (
    <Empty icon={Play} title="No runs yet">
      A run takes one goal through the loop, until the checks prove it.
    </Empty>
  );
  return (
    <div className="sheet">
      <div className="stack">
        {project.description && <p className="muted verbatim">{project.description}</p>}
        <RunList filter={{ project_id: project.id }} empty={empty} />
      </div>
    </div>
  );
}
