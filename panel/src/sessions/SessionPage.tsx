import { useQuery } from "@tanstack/react-query";
import { FolderInput, Inbox, Play, Plus } from "lucide-react";
import { api, body, inSession } from "../api/client";
import { useProject } from "../api/queries";
import { canEdit, useRights } from "../api/rights";
import { Files } from "../files/Files";
import { tabs } from "../files/tabs";
import { NewProjectDialog } from "../projects/NewProjectDialog";
import { ProjectCrumb } from "../projects/ProjectMark";
import { isProjectTab, PROJECT_TABS, ProjectTab } from "../projects/ProjectTab";
import { NewRunDialog } from "../runs/NewRunDialog";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { Page, Tabs } from "../ui/Page";
import { Badge, Empty, Loaded } from "../ui/states";
import { openMove, type Session, SessionMenu, titleOf } from "./actions";
import { Chat } from "./Chat";

export default function SessionPage({ id, tab = "chat" }: { id: string; tab?: string }) {
  const query = useQuery({
    queryKey: ["sessions", id],
    queryFn: () => body(api.GET("/api/v2/sessions/{session_id}", { params: inSession(id) })),
  });
  const project = useProject(query.data?.project_id ?? null);
  const { writes } = useRights();
  const isEditable = query.data?.project_id ? canEdit(project) : writes;
  const hasOpenFiles = useStore(tabs).length > 0;

  function content(session: Session) {
    if (!isProjectTab(tab)) return <Chat session={session} isEditable={isEditable} />;
    if (project) return <ProjectTab project={project} tab={tab} />;
    return tab === "files" && hasOpenFiles ? (
      <Files />
    ) : (
      <Unattached session={session} isEditable={isEditable} />
    );
  }

  return (
    <Loaded query={query}>
      {(session) => (
        <Page
          title={titleOf(session)}
          parent={project && <ProjectCrumb project={project} />}
          badge={!isEditable && <Badge>View only</Badge>}
          actions={
            isEditable && (
              <>
                {project && (
                  <Button
                    icon={Play}
                    onClick={() => openDialog(<NewRunDialog projectId={project.id} sessionId={id} />)}
                  >
                    Start a run
                  </Button>
                )}
                <SessionMenu session={session} />
              </>
            )
          }
          tabs={<Tabs base={`/sessions/${id}`} current={tab} of={{ chat: "Chat", ...PROJECT_TABS }} />}
        >
          {content(session)}
        </Page>
      )}
    </Loaded>
  );
}

function Unattached({ session, isEditable }: { session: Session; isEditable: boolean }) {
  const actions = isEditable && (
    <>
      <Button icon={FolderInput} onClick={() => openMove(session)}>
        Attach a project
      </Button>
      <Button
        look="primary"
        icon={Plus}
        onClick={() => openDialog(<NewProjectDialog sessionId={session.id} />)}
      >
        Create a project
      </Button>
    </>
  );
  return (
    <Empty icon={Inbox} title="This session has no project" actions={actions}>
      The agent can talk, but it has no files, plan or repositories until the session has a project.
    </Empty>
  );
}
