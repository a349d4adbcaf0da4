import { useQuery } from "@tanstack/react-query";
import { Switch } from "radix-ui";
import { useId } from "react";
import { api, body } from "../api/client";
import { useRights } from "../api/rights";
import { confirm } from "../ui/dialogs";
import { useAction } from "../ui/useAction";

export const useAutonomy = () =>
  useQuery({ queryKey: ["autonomy"], queryFn: () => body(api.GET("/api/v2/autonomy")) }).data?.enabled;

/** On a phone it asks first, since a thumb hits it by chance. */
export function AutonomySwitch({ asksFirst }: { asksFirst?: boolean }) {
  const isOn = useAutonomy();
  const { operates } = useRights();
  const id = useId();
  async function set(enabled: boolean) {
    const now = await body(api.PUT("/api/v2/autonomy", { body: { enabled } }));
    if (now.enabled !== enabled)
      throw new Error("The server was started with GEMA0_AUTONOMY=off. Restart it without.");
  }
  const turn = useAction(set);
  const ask = (on: boolean) =>
    confirm(
      `Switch autonomy ${on ? "on" : "off"}?`,
      on ? "Runs that it held go on." : "Every run stops before its next turn.",
      `Switch it ${on ? "on" : "off"}`,
      () => set(on),
    );
  if (isOn === undefined) return null;
  return (
    <div
      className="autonomy-switch row"
      title={
        operates
          ? "While autonomy is off, no run starts another turn."
          : "Only an admin or a lead may switch autonomy."
      }
    >
      <label htmlFor={id} className="grow">
        Autonomy{" "}
        <span className={isOn ? "muted" : "bad"} aria-hidden>
          {isOn ? "on" : "off"}
        </span>
      </label>
      <Switch.Root
        id={id}
        className="switch"
        checked={isOn}
        disabled={!operates}
        onCheckedChange={(on) => (asksFirst ? ask(on) : turn.mutate(on))}
      >
        <Switch.Thumb />
      </Switch.Root>
    </div>
  );
}
