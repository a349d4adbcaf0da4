import { Check, Lock } from "lucide-react";
import { useMe } from "../api/queries";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { ORDER, STEPS, type Step, useProgress } from "./progress";
import { RepositoryStep } from "./RepositoryStep";
import { AgentStep, ChecksStep, MachineStep, RunStep, TemplatesStep, WindowStep } from "./steps";
import "./install.css";

const VIEWS: Record<Step, () => React.ReactNode> = {
  machine: MachineStep,
  repository: RepositoryStep,
  agent: AgentStep,
  checks: ChecksStep,
  templates: TemplatesStep,
  window: WindowStep,
  run: RunStep,
};

export default function InstallPage() {
  const { index, go } = useProgress();
  const View = VIEWS[ORDER[index] ?? "machine"];
  return (
    <Page title="Set up a first run">
      <Loaded query={useMe()}>
        {({ role }) =>
          role === "auditor" ? (
            <Empty icon={Lock} title="An auditor changes nothing">
              Ask an admin to set up a project.
            </Empty>
          ) : (
            <div className="sheet wizard">
              <ol aria-label="Steps">
                {ORDER.map((step, place) => (
                  <li key={step}>
                    <button
                      type="button"
                      className="side-row"
                      aria-current={place === index ? "step" : undefined}
                      disabled={place > index}
                      onClick={() => go(place)}
                    >
                      <span className="step-number">{place < index ? <Check /> : place + 1}</span>
                      <span className="step-name">{STEPS[step]}</span>
                    </button>
                  </li>
                ))}
              </ol>
              <View />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
