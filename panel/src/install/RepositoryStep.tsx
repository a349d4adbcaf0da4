import { useState } from "react";
import { api, body, inProject } from "../api/client";
import { useProjects, useServer } from "../api/queries";
import { canEdit } from "../api/rights";
import { useClone } from "../git/Clone";
import { useNewProject } from "../projects/NewProjectDialog";
import { COLORS } from "../projects/ProjectMark";
import { FolderField } from "../projects/workspace";
import { RepoSelect } from "../runs/NewRunDialog";
import { Button } from "../ui/Button";
import { type Entries, Select } from "../ui/Form";
import { useProgress } from "./progress";
import { StepForm } from "./StepForm";

const WAYS = { folder: "A folder", clone: "A URL", project: "A project" };
type Way = keyof typeof WAYS;

const lookFor = (place: string) => ({
  name:
    place
      .replace(/(\.git)?[\\/]*$/, "")
      .split(/[\\/:]/)
      .pop() || "Project",
  color: COLORS.Indigo,
});

export function RepositoryStep() {
  const { projectId, repo_path, next } = useProgress();
  const projects = useProjects().data?.filter(canEdit) ?? [];
  const offered = {
    folder: useServer().data?.mode === "standalone",
    clone: true,
    project: projects.length > 0,
  };
  const ways = (Object.keys(WAYS) as Way[]).filter((way) => offered[way]);
  const [chosenWay, setWay] = useState<Way | undefined>(projectId ? "project" : undefined);
  const way = chosenWay ?? ways[0];
  const [chosen, choose] = useState(projectId);
  const existing = chosen || projects[0]?.id || "";
  const create = useNewProject();
  const { clone, fields, bar } = useClone();

  async function cloneIntoNewProject(form: Entries) {
    const project = await create(lookFor(form.text("url")));
    if (!project) return;
    try {
      await next({ project: project.id, repo: (await clone(project.id, form)).repo_path });
    } catch (error) {
      // It was made for this URL alone, and is named after it.
      await api.DELETE("/api/v2/projects/{project_id}", { params: inProject(project.id) });
      throw error;
    }
  }

  async function submit(form: Entries) {
    if (way === "clone") return cloneIntoNewProject(form);
    const project = way === "project" ? existing : (await projectIn(form.text("workspace")))?.id;
    if (!project) return;
    const { items } = await body(
      api.POST("/api/v2/projects/{project_id}/repos/rescan", { params: inProject(project) }),
    );
    if (!items.length)
      throw new Error("This project has no repository. Add one on its Git tab, or choose another.");
    return next({ project, repo: form.optional("repo_path") ?? items[0]?.repo_path ?? "" });
  }

  async function projectIn(path: string) {
    const folder = await body(api.GET("/api/v2/folders", { params: { query: { path } } }));
    if (!folder.is_repository) {
      throw new Error(
        `${folder.path} is not a git repository. Choose the folder that holds .git, or start a repository on a project's Git tab.`,
      );
    }
    return (
      projects.find(({ workspace }) => workspace === folder.path) ??
      create({ ...lookFor(folder.path), workspace: folder.path })
    );
  }

  return (
    <StepForm
      title="Choose a repository"
      about="Agents work on a branch of their own. Your checkout is untouched until you accept their work."
      onSubmit={submit}
    >
      {ways.length > 1 && (
        <div>
          <div className="segments">
            {ways.map((each) => (
              <Button key={each} look="quiet" aria-pressed={each === way} onClick={() => setWay(each)}>
                {WAYS[each]}
              </Button>
            ))}
          </div>
        </div>
      )}
      {way === "folder" && (
        <FolderField label="Folder" required hint="A git repository on the server's machine." />
      )}
      {way === "clone" && fields}
      {way === "project" && (
        <div className="columns">
          <Select label="Project" value={existing} onChange={(event) => choose(event.target.value)}>
            {projects.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
          {existing && (
            <RepoSelect
              key={existing}
              projectId={existing}
              chosen={existing === projectId && repo_path !== "." ? repo_path : undefined}
            />
          )}
        </div>
      )}
      {bar}
    </StepForm>
  );
}
