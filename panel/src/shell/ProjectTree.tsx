import {
  type Announcements,
  DndContext,
  DragOverlay,
  MouseSensor,
  pointerWithin,
  TouchSensor,
  useDraggable,
  useDroppable,
  useSensor,
  useSensors,
} from "@dnd-kit/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight, Inbox, LoaderCircle, Plus } from "lucide-react";
import { memo, useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { Link, useLocation } from "wouter";
import { useProjects, useSessions } from "../api/queries";
import { canEdit, useRights } from "../api/rights";
import { type Project, ProjectMark } from "../projects/ProjectMark";
import { openMove, type Session, SessionMenu, titleOf, useMove, useNewSession } from "../sessions/actions";
import { keptStore, useStore } from "../store";
import { IconButton } from "../ui/Button";
import { matches } from "../ui/format";
import { isLetter } from "../ui/keys";
import { useIsPhone } from "./phone";

/** A project's heading, or one of its sessions. With no project, it is of those that have none. */
interface Row {
  key: string;
  project?: Project;
  session?: Session;
}

const NO_PROJECT = "none";
const HEADING_HEIGHT = 36;
const SESSION_HEIGHT = 28;
const TOUCH_HEIGHT = 44;
const MOUSE = { activationConstraint: { distance: 6 } };
const TOUCH = { activationConstraint: { delay: 300, tolerance: 6 } };
// The move itself is announced, by name, once it has happened.
const silent = () => undefined;
const announcements: Announcements = {
  onDragStart: silent,
  onDragOver: silent,
  onDragEnd: silent,
  onDragCancel: silent,
};

const folded = keptStore<string[]>("localStorage", "folded", []);
const groupOf = (project?: Project) => project?.id ?? NO_PROJECT;

function rowsOf(projects: Project[], sessions: Session[], filter: string, closed: string[]): Row[] {
  const groups = new Map([...projects, undefined].map((project) => [groupOf(project), [] as Session[]]));
  for (const session of sessions) groups.get(session.project_id ?? NO_PROJECT)?.push(session);
  return [...projects, undefined].flatMap((project) => {
    const key = groupOf(project);
    const isNamed = matches(project?.name ?? "", filter);
    const own = groups.get(key)?.filter((session) => isNamed || matches(titleOf(session), filter)) ?? [];
    if (!isNamed && !own.length) return [];
    const shown = closed.includes(key) && !filter ? [] : own;
    return [{ key, project }, ...shown.map((session) => ({ key: session.id, project, session }))];
  });
}

export function ProjectTree({ filter }: { filter: string }) {
  const projects = useProjects().data;
  const sessions = useSessions().data;
  const closed = useStore(folded);
  const { writes } = useRights();
  const [path] = useLocation();
  const rows = useMemo(
    () => rowsOf(projects ?? [], sessions ?? [], filter, closed),
    [projects, sessions, filter, closed],
  );
  const isPhone = useIsPhone();
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useMemo(() => (index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) =>
      isPhone ? TOUCH_HEIGHT : rows[index]?.session ? SESSION_HEIGHT : HEADING_HEIGHT,
    overscan: 6,
    useFlushSync: false,
  });
  const [dragged, setDragged] = useState<Session>();
  const [target, setTarget] = useState<string>();
  const move = useMove();

  function endDrag() {
    setDragged(undefined);
    setTarget(undefined);
  }

  return (
    <DndContext
      sensors={useSensors(useSensor(MouseSensor, MOUSE), useSensor(TouchSensor, TOUCH))}
      collisionDetection={pointerWithin}
      accessibility={{ announcements }}
      onDragStart={({ active }) => setDragged(sessions?.find(({ id }) => id === active.id))}
      onDragOver={({ over }) => setTarget(over?.data.current?.group)}
      onDragCancel={endDrag}
      onDragEnd={({ over }) => {
        const group = over?.data.current?.group;
        if (dragged && group && group !== (dragged.project_id ?? NO_PROJECT)) {
          move.mutate({ session: dragged, to: projects?.find(({ id }) => id === group) });
        }
        endDrag();
      }}
    >
      <div ref={scroller} className="project-tree">
        {filter && !rows.length && <p className="side-row muted">Nothing matches.</p>}
        <ul className="virtual" aria-label="Projects and sessions" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start, size }) => {
            const row = rows[index] as Row;
            return (
              <TreeRow
                key={row.key}
                row={row}
                top={start}
                height={size}
                isCurrent={path.split("/")[2] === row.key && !path.startsWith("/console")}
                isDragging={!!dragged}
                isTarget={target === groupOf(row.project)}
                isEditable={row.project ? canEdit(row.project) : writes}
              />
            );
          })}
        </ul>
      </div>
      {createPortal(
        <DragOverlay dropAnimation={null}>
          {dragged && <div className="side-row dragged clip">{titleOf(dragged)}</div>}
        </DragOverlay>,
        document.body,
      )}
    </DndContext>
  );
}

interface RowProps {
  row: Row;
  top: number;
  height: number;
  isCurrent: boolean;
  isTarget: boolean;
  isDragging: boolean;
  isEditable: boolean;
}

const TreeRow = memo(function TreeRow({ row, top, height, isTarget, isDragging, ...rest }: RowProps) {
  return (
    // Not a transform, which the search for a drop target ignores.
    <li className={isTarget ? "drop-target" : ""} style={{ height, top }}>
      {row.session ? (
        <SessionRow session={row.session} {...rest} />
      ) : (
        <Heading project={row.project} {...rest} />
      )}
      {isDragging && rest.isEditable && <DropZone row={row} />}
    </li>
  );
});

/** There only during a drag: each one that comes or goes redraws every row, which would slow scrolling. */
function DropZone({ row }: { row: Row }) {
  const { setNodeRef } = useDroppable({ id: row.key, data: { group: groupOf(row.project) } });
  return <div ref={setNodeRef} className="drop-zone" />;
}

type Standing = Pick<RowProps, "isCurrent" | "isEditable">;

const Heading = memo(function Heading({ project, isCurrent, isEditable }: Standing & { project?: Project }) {
  const closed = useStore(folded);
  const begin = useNewSession();
  const [group, name] = [groupOf(project), project?.name ?? "No project"];
  const isOpen = !closed.includes(group);
  return (
    <div className="tree-row heading" data-current={isCurrent}>
      {project ? (
        <Link href={`/projects/${project.id}`} aria-current={isCurrent ? "page" : undefined}>
          <ProjectMark project={project} />
          <span className="clip">{name}</span>
        </Link>
      ) : (
        <span className="muted">
          <span className="mark blank">
            <Inbox />
          </span>
          {name}
        </span>
      )}
      {isEditable && (
        <IconButton label={`New session in ${name}`} icon={Plus} onClick={() => begin.mutate(project?.id)} />
      )}
      <IconButton
        label={`Sessions of ${name}`}
        aria-expanded={isOpen}
        icon={isOpen ? ChevronDown : ChevronRight}
        onClick={() => folded.set(isOpen ? [...closed, group] : closed.filter((id) => id !== group))}
      />
    </div>
  );
});

const SessionRow = memo(function SessionRow({
  session,
  isCurrent,
  isEditable,
}: Standing & { session: Session }) {
  const { setNodeRef, listeners } = useDraggable({ id: session.id, disabled: !isEditable });
  // Most rows are only scrolled past, and need no menu.
  const [isVisited, setVisited] = useState(false);
  return (
    <div
      ref={setNodeRef}
      className="tree-row session"
      data-current={isCurrent}
      onPointerMove={() => setVisited(true)}
    >
      <Link
        href={`/sessions/${session.id}`}
        draggable={false}
        aria-current={isCurrent ? "page" : undefined}
        aria-keyshortcuts={isEditable ? "M" : undefined}
        {...listeners}
        onFocus={() => setVisited(true)}
        onKeyDown={(event) => {
          if (!isEditable || !isLetter(event, "m") || event.ctrlKey || event.metaKey) return;
          event.preventDefault();
          void openMove(session);
        }}
      >
        <span className="clip">{titleOf(session)}</span>
        {session.is_replying && <LoaderCircle className="spin info" aria-label="Replying" />}
      </Link>
      {isEditable && (isVisited || isCurrent) && <SessionMenu session={session} />}
    </div>
  );
});
