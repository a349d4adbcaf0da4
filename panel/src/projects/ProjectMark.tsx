import {
  BookOpen,
  Box,
  Cpu,
  CreditCard,
  Database,
  FlaskConical,
  Globe,
  type LucideIcon,
  Rocket,
  Server,
  Smartphone,
} from "lucide-react";
import { Link } from "wouter";
import type { Schemas } from "../api/client";

export type Project = Schemas["Project"];

export const ICONS = new Map<string, LucideIcon>(
  Object.entries({
    box: Box,
    globe: Globe,
    server: Server,
    database: Database,
    phone: Smartphone,
    card: CreditCard,
    book: BookOpen,
    flask: FlaskConical,
    chip: Cpu,
    rocket: Rocket,
  }),
);
export const COLORS = {
  Indigo: "#5661d8",
  Blue: "#1f7ac4",
  Teal: "#12857f",
  Green: "#2f8a4c",
  Amber: "#b26a00",
  Red: "#cc4148",
  Pink: "#c2448f",
  Grey: "#6c7080",
};

const letters = new Intl.Segmenter();

/** An icon is one of the names above, or any character, such as an emoji. */
export function ProjectMark({
  project: { icon, color, name },
}: {
  project: Pick<Project, "icon" | "color" | "name">;
}) {
  const Icon = ICONS.get(icon);
  return (
    <span className="mark" style={{ backgroundColor: color || undefined }} aria-hidden>
      {Icon ? (
        <Icon />
      ) : (
        <span
          data-letter={letters
            .segment(icon || name)
            .containing(0)
            ?.segment.toUpperCase()}
        />
      )}
    </span>
  );
}

export function ProjectCrumb({ project }: { project: Project }) {
  return (
    <Link href={`/projects/${project.id}`} className="crumb plain" aria-label={project.name}>
      <ProjectMark project={project} />
      <span className="clip wide-only">{project.name}</span>
    </Link>
  );
}
