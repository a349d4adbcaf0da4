import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { api, body, inRun } from "../api/client";
import { FormDialog } from "../ui/dialogs";
import { Loaded, Notice } from "../ui/states";
import type { Run } from "./phases";
import { RivalNotice } from "./race";

export function DiscardDialog({ run }: { run: Run }) {
  const params = inRun(run.id);
  const preview = useQuery({
    queryKey: ["discard", useId()],
    queryFn: () => body(api.GET("/api/v2/runs/{run_id}/discard", { params })),
    gcTime: 0,
  });
  return (
    <FormDialog
      title="Discard this run?"
      about="It stops, and leaves every list, with its tree and its branch. For 30 days you can bring it back."
      submit="Discard"
      isDangerous
      onSubmit={() => api.POST("/api/v2/runs/{run_id}/discard", { params })}
    >
      <RivalNotice run={run} />
      <Loaded query={preview}>
        {({ effects }) =>
          effects.length > 0 && (
            <Notice tone="warn">
              {effects.map((text) => (
                <p key={text}>{text}</p>
              ))}
            </Notice>
          )
        }
      </Loaded>
    </FormDialog>
  );
}
