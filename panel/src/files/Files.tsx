import { FileCode, FilePlus, FolderPlus, RefreshCw, X } from "lucide-react";
import { lazy, Suspense, useEffect } from "react";
import { useSearchParams } from "wouter";
import { refresh } from "../api/cache";
import { api, body, inProject } from "../api/client";
import { useProject } from "../api/queries";
import { canEdit } from "../api/rights";
import { type Project, ProjectMark } from "../projects/ProjectMark";
import { useStore } from "../store";
import { IconButton } from "../ui/Button";
import { Empty, Loading } from "../ui/states";
import { askForPath } from "./actions";
import { at, FILES } from "./queries";
import { Tree } from "./Tree";
import { closeTabs, keyOf, lastShown, normalPath, openTab, type Place, type Tab, tabs } from "./tabs";
import "./files.css";

const OpenFile = lazy(() => import("./OpenFile"));

/** With no project there is no tree, but the open tabs stay. */
export function Files({ project }: { project?: Project }) {
  const [search, setSearch] = useSearchParams();
  const [path, of] = [search.get("file"), search.get("of") ?? project?.id];
  const open = useStore(tabs);
  const shown = useStore(lastShown);
  const current = open.find((tab) => keyOf(tab) === shown) ?? open.at(-1);
  const show = (place: Place) => setSearch({ file: place.path, of: place.projectId }, { replace: true });

  useEffect(() => {
    if (path && of) openTab({ projectId: of, path: normalPath(path) });
  }, [path, of]);

  async function close(tab: Tab) {
    if (await closeTabs([tab])) setSearch({}, { replace: true });
  }

  return (
    <div className="files">
      {project && <Browser project={project} current={current} show={show} />}
      <div className="file-pane">
        {current ? (
          <>
            <ul className="file-tabs" aria-label="Open files">
              {open.map((tab) => (
                <FileTab
                  key={keyOf(tab)}
                  tab={tab}
                  isCurrent={tab === current}
                  isForeign={tab.projectId !== project?.id}
                  onShow={() => show(tab)}
                  onClose={() => close(tab)}
                />
              ))}
            </ul>
            <Suspense fallback={<Loading />}>
              <OpenFile key={keyOf(current)} tab={current} isForeign={current.projectId !== project?.id} />
            </Suspense>
          </>
        ) : (
          <Empty icon={FileCode} title="No file is open">
            Choose one from the tree.
          </Empty>
        )}
      </div>
    </div>
  );
}

function Browser({ project, current, show }: { project: Project; current?: Tab; show(place: Place): void }) {
  async function create(path: string) {
    const file = await body(
      api.PUT(FILES, { params: at({ projectId: project.id, path }), body: { content: "" } }),
    );
    show({ projectId: project.id, path: file.path });
  }

  const newFile = () =>
    askForPath({ title: "New file", submit: "Create", placeholder: "docs/idea.md", onPath: create });
  const newFolder = () =>
    askForPath({
      title: "New folder",
      submit: "Create",
      placeholder: "docs",
      onPath: (path) => api.POST(`${FILES}/folder`, { params: inProject(project.id), body: { path } }),
    });

  return (
    <nav className="file-tree" aria-label={`Files of ${project.name}`}>
      <div className="row">
        <strong className="grow clip">{project.name}</strong>
        {canEdit(project) && <IconButton label="New file" icon={FilePlus} onClick={newFile} />}
        {canEdit(project) && <IconButton label="New folder" icon={FolderPlus} onClick={newFolder} />}
        <IconButton label="Refresh" icon={RefreshCw} onClick={() => refresh(["files"])} />
      </div>
      <Tree
        projectId={project.id}
        isEditable={canEdit(project)}
        current={current?.projectId === project.id ? current.path : undefined}
        onOpen={(path) => show({ projectId: project.id, path })}
      />
    </nav>
  );
}

interface TabProps {
  tab: Tab;
  isCurrent: boolean;
  isForeign: boolean;
  onShow(): void;
  onClose(): void;
}

function FileTab({ tab, isCurrent, isForeign, onShow, onClose }: TabProps) {
  const project = useProject(tab.projectId);
  return (
    <li data-current={isCurrent}>
      <button
        type="button"
        className="bare row"
        aria-current={isCurrent || undefined}
        title={`${project?.name ?? ""}: ${tab.path}`}
        onClick={onShow}
      >
        {isForeign && project && <ProjectMark project={project} />}
        {tab.path.split("/").pop()}
        {tab.draft && <span className="unsaved" role="img" aria-label="unsaved" />}
      </button>
      <IconButton label={`Close ${tab.path}`} icon={X} onClick={onClose} />
    </li>
  );
}
