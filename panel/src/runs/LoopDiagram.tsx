import type { Schemas } from "../api/client";
import type { Run } from "./phases";

const WIDTH = 78;
const HEIGHT = 42;
const NODES: {
  phase: Schemas["Phase"];
  name: string;
  owner: Schemas["Role"];
  x: number;
  y: number;
  tone: string;
}[] = [
  { phase: "planning", name: "Plan", owner: "architect", x: 1, y: 22, tone: "info" },
  { phase: "executing", name: "Execute", owner: "executor", x: 101, y: 22, tone: "info" },
  { phase: "review", name: "Review", owner: "auditor", x: 201, y: 22, tone: "info" },
  { phase: "blocked", name: "Blocked", owner: "human", x: 101, y: 90, tone: "warn" },
  { phase: "done", name: "Done", owner: "human", x: 201, y: 90, tone: "good" },
];
const ARROWS = [
  "M82 43h16m-4-4l4 4-4 4",
  "M182 43h16m-4-4l4 4-4 4",
  "M240 19v-7q0-8-8-8h-84q-8 0-8 8v7m-4-4l4 4 4-4",
  "M240 67v20m-4-4l4 4 4-4",
  "M134 67v20m-4-4l4 4 4-4M146 87v-20m-4 4l4-4 4 4",
];

export function LoopDiagram({ run }: { run: Run }) {
  return (
    <svg
      className="loop"
      viewBox="0 0 280 134"
      role="img"
      aria-label={`Phase: ${run.phase}. Owner: ${run.owner}.`}
    >
      <path d={ARROWS.join("")} />
      {NODES.map(({ phase, name, owner, x, y, tone }) => (
        <g
          key={phase}
          transform={`translate(${x} ${y})`}
          className={phase === run.phase ? `current ${tone}` : ""}
        >
          <rect width={WIDTH} height={HEIGHT} rx={8} />
          <text className="name" x={WIDTH / 2} y={18}>
            {name}
          </text>
          <text className="owner" x={WIDTH / 2} y={32}>
            {owner}
          </text>
        </g>
      ))}
    </svg>
  );
}
