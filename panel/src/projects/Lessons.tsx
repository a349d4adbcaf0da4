import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { api, everything, inProject, type Schemas } from "../api/client";
import { canEdit } from "../api/rights";
import { IconButton } from "../ui/Button";
import { confirm } from "../ui/dialogs";
import { Section } from "../ui/Page";
import { Time } from "../ui/Time";
import type { Project } from "./ProjectMark";

/** The part of the work log that later runs always get: commands that agents found, and flaky tests. */
export function Lessons({ project }: { project: Project }) {
  const params = inProject(project.id);
  const { data: lessons } = useQuery({
    queryKey: ["log", project.id, "lessons"],
    queryFn: () =>
      everything((query) =>
        api.GET("/api/v2/projects/{project_id}/log", {
          params: { ...params, query: { ...query, lessons: true } },
        }),
      ),
  });
  const drop = ({ id, text }: Schemas["LogEntry"]) =>
    confirm("Stop telling later runs this?", text, "Drop", () =>
      api.DELETE("/api/v2/projects/{project_id}/log/{entry_id}", {
        params: { path: { project_id: project.id, entry_id: id } },
      }),
    );
  if (!lessons?.length) return null;
  return (
    <Section title="Learnt in earlier runs" about="Later runs are told these. They are no rules.">
      <ul className="card list">
        {lessons.map((lesson) => (
          <li key={lesson.id}>
            <div className="grow">
              <p className="verbatim mono">{lesson.text}</p>
              <small>
                {lesson.kind === "command"
                  ? `A command, in the words of ${lesson.author}`
                  : "A test that Gema0 saw both pass and fail"}{" "}
                · <Time at={lesson.created_at} />
              </small>
            </div>
            {canEdit(project) && <IconButton label="Drop the lesson" icon={X} onClick={() => drop(lesson)} />}
          </li>
        ))}
      </ul>
    </Section>
  );
}
