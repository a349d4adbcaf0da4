import { ArrowRight, Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "../api/client";
import { canEdit } from "../api/rights";
import type { Project } from "../projects/ProjectMark";
import { Button } from "../ui/Button";
import { confirm, openDialog } from "../ui/dialogs";
import { Menu, MenuItem } from "../ui/Menu";
import { Badge } from "../ui/states";
import { useAction } from "../ui/useAction";
import { ItemDialog, RunAloneDialog } from "./dialogs";
import { type Item, inItem, PRIORITIES, STATUSES, standingOf } from "./items";
import { IssueLink } from "./Labels";

const RANKS = Object.keys(PRIORITIES);
const STEP = 40;
const MOVES = ["todo", "blocked", "done"] as const;
const DISCARDS = "Its run is discarded. For 30 days you can bring that back.";

export function Board({ project, items }: { project: Project; items: Item[] }) {
  const [most, setMost] = useState(STEP);
  const unfinished = new Map(
    items.filter(({ status }) => status !== "done").map((item) => [item.id, item.title]),
  );
  const sorted = items.toSorted((a, b) => RANKS.indexOf(a.priority) - RANKS.indexOf(b.priority));
  return (
    <div className="board" tabIndex={0}>
      {Object.entries(STATUSES).map(([status, { label }]) => {
        const own = sorted.filter((item) => item.status === status);
        if (status === "proposed" && !own.length) return null;
        return (
          <section key={status} aria-label={label}>
            <h2>
              {label} <span className="muted">{own.length}</span>
            </h2>
            {own.slice(0, most).map((item) => (
              <Card
                key={item.id}
                project={project}
                item={item}
                awaited={item.depends_on.flatMap((id) => unfinished.get(id) ?? [])}
              />
            ))}
            {own.length > most && (
              <Button look="quiet" onClick={() => setMost(most + 2 * STEP)}>
                Show more
              </Button>
            )}
          </section>
        );
      })}
    </div>
  );
}

function Card({ project, item, awaited }: { project: Project; item: Item; awaited: string[] }) {
  return (
    <article className="card plan-card">
      <div className="row">
        <button
          type="button"
          className="bare grow"
          onClick={() => openDialog(<ItemDialog project={project} item={item} />)}
        >
          {item.title}
        </button>
        {canEdit(project) && <ItemMenu item={item} />}
      </div>
      {awaited.length > 0 && item.status !== "done" && (
        <small className="clip">After {awaited.join(", ")}</small>
      )}
      {item.status === "blocked" && item.cause && item.cause.kind !== "awaits_items" && (
        <small className="digest-word">{item.cause.message}</small>
      )}
      {item.completion && (
        <div className="row">
          <Badge tone={standingOf(item).tone}>{standingOf(item).label}</Badge>
        </div>
      )}
      <div className="row">
        <Badge tone={item.priority === "high" ? "bad" : "plain"}>{PRIORITIES[item.priority]}</Badge>
        <small className="grow clip">{item.agent}</small>
        {item.issue && (
          <small>
            <IssueLink url={item.issue} />
          </small>
        )}
        {item.run_id && (
          <small>
            <Link href={`/runs/${item.run_id}`}>Open its run</Link>
          </small>
        )}
      </div>
    </article>
  );
}

function ItemMenu({ item }: { item: Item }) {
  const params = inItem(item);
  const save = (status: Item["status"]) =>
    api.PATCH("/api/v2/projects/{project_id}/plan/{item_id}", {
      params,
      body: { status, seen: { status: item.status } },
    });
  const { mutate } = useAction(save);
  const losesRun = !!item.run_id && item.status !== "done" && item.cause?.kind !== "work_discarded";
  function move(status: Item["status"]) {
    // A run that is moved to Blocked is only stopped.
    if (!losesRun || status === "blocked") return mutate(status);
    void confirm(`Move "${item.title}" to ${STATUSES[status].label}?`, DISCARDS, "Move", () => save(status));
  }
  const remove = () => api.DELETE("/api/v2/projects/{project_id}/plan/{item_id}", { params });
  return (
    <Menu label={`Actions for ${item.title}`}>
      {item.status === "todo" && (
        <MenuItem icon={Play} onSelect={() => openDialog(<RunAloneDialog item={item} />)}>
          Run it alone
        </MenuItem>
      )}
      {MOVES.filter((status) => status !== item.status).map((status) => (
        <MenuItem key={status} icon={ArrowRight} onSelect={() => move(status)}>
          Move to {STATUSES[status].label}
        </MenuItem>
      ))}
      <MenuItem
        icon={Trash2}
        isDangerous
        onSelect={() =>
          confirm(
            `Delete "${item.title}"?`,
            `Items that depend on it no longer wait for it. ${losesRun ? DISCARDS : "Work that was done for it stays."}`,
            "Delete",
            remove,
          )
        }
      >
        Delete
      </MenuItem>
    </Menu>
  );
}
