import {
  Download,
  FolderGit2,
  GitCommitHorizontal,
  Pencil,
  Plus,
  RefreshCw,
  Trash2,
  Upload,
} from "lucide-react";
import { api, body, inProject, type Schemas } from "../api/client";
import { useKeys, useRepos } from "../api/queries";
import { canEdit } from "../api/rights";
import type { Project } from "../projects/ProjectMark";
import { AgentOptions } from "../runs/NewRunDialog";
import { Button } from "../ui/Button";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { saveChanges } from "../ui/editing";
import { type Entries, Input, Select } from "../ui/Form";
import { Menu, MenuItem } from "../ui/Menu";
import { Facts, Section } from "../ui/Page";
import { Badge, Empty, Loaded } from "../ui/states";
import { Time } from "../ui/Time";
import { toast } from "../ui/toasts";
import { useAction } from "../ui/useAction";
import { CloneDialog } from "./Clone";
import { CommitDialog } from "./Commit";

type Repo = Schemas["Repo"];
const TYPES = { ssh: "SSH", https: "HTTPS", local: "Local" };
const ROUTE = "/api/v2/projects/{project_id}/repos/{repo_id}";
const inRepo = ({ project_id, id }: Repo) => ({ path: { project_id, repo_id: id } });

export function Repos({ project }: { project: Project }) {
  const keys = useKeys().data;
  const rescan = useAction(async () => {
    const { items } = await body(
      api.POST("/api/v2/projects/{project_id}/repos/rescan", { params: inProject(project.id) }),
    );
    toast(`Repositories in the workspace: ${items.length}.`);
  });
  const actions = canEdit(project) && (
    <div className="row">
      <Button icon={RefreshCw} busy={rescan.isPending} onClick={() => rescan.mutate()}>
        Rescan
      </Button>
      <Button icon={Plus} onClick={() => openDialog(<InitDialog projectId={project.id} />)}>
        Init
      </Button>
      <Button
        look="primary"
        icon={Download}
        onClick={() => openDialog(<CloneDialog projectId={project.id} />)}
      >
        Clone
      </Button>
    </div>
  );
  return (
    <Loaded query={useRepos(project.id)}>
      {(repos) =>
        repos.length ? (
          <div className="sheet">
            <Section
              title="Repositories"
              count={repos.filter(({ is_missing }) => !is_missing).length}
              actions={actions}
            >
              <ul className="card list">
                {repos.map((repo) => (
                  <li key={repo.id} className="top">
                    <FolderGit2 className="muted" />
                    <div className="grow stack tight">
                      <div className="row">
                        <strong>{repo.repo_path === "." ? "The workspace itself" : repo.repo_path}</strong>
                        <Badge>{TYPES[repo.type]}</Badge>
                        {repo.is_missing && <Badge tone="warn">Its folder is gone</Badge>}
                      </div>
                      <Facts
                        of={{
                          Purpose: repo.purpose,
                          URL: repo.url && <code>{repo.url}</code>,
                          "SSH key": keys?.find(({ id }) => id === repo.ssh_key_id)?.name,
                          Updated: <Time at={repo.updated_at} />,
                        }}
                      />
                    </div>
                    {canEdit(project) && <RepoMenu repo={repo} />}
                  </li>
                ))}
              </ul>
            </Section>
          </div>
        ) : (
          <Empty icon={FolderGit2} title="No repositories yet" actions={actions}>
            Clone one, start a new one, or rescan for those that are in the workspace already.
          </Empty>
        )
      }
    </Loaded>
  );
}

function RepoMenu({ repo }: { repo: Repo }) {
  const params = inRepo(repo);
  const edit = () =>
    openDialog(
      <FormDialog
        title="Purpose"
        submit="Save"
        onSubmit={(form) =>
          saveChanges(repo, { purpose: form.text("purpose") }, (body) => api.PATCH(ROUTE, { params, body }))
        }
      >
        <Input label="What it is for" name="purpose" defaultValue={repo.purpose} />
      </FormDialog>,
    );
  const remove = () =>
    confirm(
      `Remove ${repo.repo_path}?`,
      "Gema0 only forgets it. Its files stay in the workspace.",
      "Remove",
      () => api.DELETE(ROUTE, { params }),
    );
  return (
    <Menu label={`Actions for ${repo.repo_path}`}>
      <MenuItem icon={Pencil} onSelect={edit}>
        Edit the purpose
      </MenuItem>
      {!repo.is_missing && (
        <MenuItem icon={GitCommitHorizontal} onSelect={() => openDialog(<CommitDialog repo={repo} />)}>
          git commit
        </MenuItem>
      )}
      {repo.url && !repo.is_missing && (
        <MenuItem icon={Download} onSelect={() => openDialog(<TransferDialog repo={repo} way="fetch" />)}>
          git fetch
        </MenuItem>
      )}
      {repo.url && !repo.is_missing && (
        <MenuItem icon={Upload} onSelect={() => openDialog(<TransferDialog repo={repo} way="push" />)}>
          git push
        </MenuItem>
      )}
      <MenuItem icon={Trash2} isDangerous onSelect={remove}>
        Remove
      </MenuItem>
    </Menu>
  );
}

function TransferDialog({ repo, way }: { repo: Repo; way: "fetch" | "push" }) {
  async function send(form: Entries) {
    await api.POST(`${ROUTE}/${way}`, {
      params: inRepo(repo),
      body: { branch: form.optional("branch"), agent: form.optional("agent") },
    });
    toast(`git ${way} has finished.`);
  }
  return (
    <FormDialog title={`git ${way}`} about={repo.url} submit={`git ${way}`} onSubmit={send}>
      <Input label="Branch" name="branch" placeholder={way === "push" ? "The current one" : "All"} />
      {repo.type === "ssh" && (
        <Select label="SSH key of the agent" name="agent">
          <AgentOptions none="The key that was used last" />
        </Select>
      )}
    </FormDialog>
  );
}

function InitDialog({ projectId }: { projectId: string }) {
  return (
    <FormDialog
      title="Start a new repository"
      about="It begins with an empty commit, so a run can start at once. Files that the folder holds are not committed yet."
      submit="Init"
      onSubmit={(form) =>
        api.POST("/api/v2/projects/{project_id}/repos/init", {
          params: inProject(projectId),
          body: { repo_path: form.optional("repo_path"), purpose: form.text("purpose") },
        })
      }
    >
      <Input label="Folder" name="repo_path" placeholder="The workspace itself" />
      <Input label="Purpose" name="purpose" hint="Agents are told what it is for." />
    </FormDialog>
  );
}
