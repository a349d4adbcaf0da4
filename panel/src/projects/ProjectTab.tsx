import { Files } from "../files/Files";
import { Repos } from "../git/Repos";
import { Plan } from "../plan/Plan";
import { Tasks } from "../tasks/Tasks";
import { About } from "./About";
import type { Project } from "./ProjectMark";

/** The tabs that a project's page and the pages of its sessions have in common. */
export const PROJECT_TABS = { plan: "Plan", files: "Files", git: "Git", tasks: "Tasks", project: "Project" };
const VIEWS = { plan: Plan, files: Files, git: Repos, tasks: Tasks, project: About };

export const isProjectTab = (tab: string): tab is keyof typeof VIEWS => Object.hasOwn(VIEWS, tab);

export function ProjectTab({ project, tab }: { project: Project; tab: keyof typeof VIEWS }) {
  const View = VIEWS[tab];
  return <View key={project.id} project={project} />;
}
