import { CircleCheck, Plus, Sparkles } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useProjects, useRuns } from "../api/queries";
import { canEdit, useRights } from "../api/rights";
import { NewRunDialog } from "../runs/NewRunDialog";
import { NoWorker } from "../runs/NoWorker";
import { RunList } from "../runs/RunList";
import { TaskRow, useTasks } from "../tasks/TaskRow";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { Page, Section } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Digests } from "./Digests";
import { Spending } from "./Spending";

export function HomePage() {
  const projects = useProjects();
  const hasRuns = !!useRuns({}, 1).data?.length;
  return (
    <Page
      title="Home"
      actions={
        projects.data?.some(canEdit) && (
          <Button look="primary" icon={Plus} onClick={() => openDialog(<NewRunDialog />)}>
            New run
          </Button>
        )
      }
    >
      <Loaded query={projects}>{({ length }) => (length || hasRuns ? <Runs /> : <Welcome />)}</Loaded>
    </Page>
  );
}

const MOST_TASKS = 50;

function Runs() {
  const tasks = useTasks({ status: "blocked" }, MOST_TASKS).data ?? [];
  return (
    <div className="sheet">
      <NoWorker />
      <Section title="Needs you">
        <RunList
          filter={{ phase: "blocked" }}
          empty={
            !tasks.length && (
              <p className="row quiet-row">
                <CircleCheck className="good" /> Nothing is waiting for you.
              </p>
            )
          }
        />
        {tasks.length > 0 && (
          <ul className="card list">
            {tasks.map((task) => (
              <TaskRow key={task.id} task={task} />
            ))}
          </ul>
        )}
      </Section>
      <Digests />
      <LandedByItself />
      <Section title="Running">
        <RunList
          filter={{ phase: "working" }}
          empty={<p className="quiet-row">No agent is working right now.</p>}
        />
      </Section>
      <Spending />
      <Section title="Finished">
        <RunList filter={{ phase: "done" }} empty={<p className="quiet-row">Finished runs appear here.</p>} />
      </Section>
      <Discarded />
    </div>
  );
}

function LandedByItself() {
  const filter = { by_itself: true };
  if (!useRuns(filter, 1).data?.length) return null;
  return (
    <Section title="Landed by itself" about="By the project's rule, with no review.">
      <RunList filter={filter} empty={null} />
    </Section>
  );
}

function Discarded() {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="muted">Discarded runs</summary>
      {isOpen && (
        <RunList filter={{ discarded: true }} empty={<p className="quiet-row">There are none.</p>} />
      )}
    </details>
  );
}

function Welcome() {
  const { writes } = useRights();
  return (
    <Empty
      icon={Sparkles}
      title="Welcome to Gema0"
      actions={
        writes && (
          <Link href="/install" className="button primary">
            Set up a first run
          </Link>
        )
      }
    >
      {writes
        ? "Give an agent a goal. Gema0 runs the checks itself, and calls the work done only when they prove it."
        : "There are no projects yet. Runs appear here as soon as someone starts one."}
    </Empty>
  );
}
