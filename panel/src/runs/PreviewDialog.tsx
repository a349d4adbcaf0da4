import { useQuery } from "@tanstack/react-query";
import { ExternalLink, LoaderCircle, Square } from "lucide-react";
import { useId } from "react";
import { api, body, inRun } from "../api/client";
import { Button } from "../ui/Button";
import { Dialog, useClose } from "../ui/dialogs";
import { Notice } from "../ui/states";
import { useAction } from "../ui/useAction";
import type { Run } from "./phases";

const LOCALHOST = ["localhost", "127.0.0.1", "[::1]"];

/** The application opens in a tab of its own, by a link: a browser blocks a window that opens after a wait. */
export function PreviewDialog({ run }: { run: Run }) {
  const params = inRun(run.id);
  const close = useClose();
  const started = useQuery({
    queryKey: ["preview", useId()],
    queryFn: () => body(api.POST("/api/v2/runs/{run_id}/preview", { params })),
    // Asking again would start it again.
    staleTime: "static",
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    gcTime: 0,
  });
  const stop = useAction(() => api.DELETE("/api/v2/runs/{run_id}/preview", { params }).then(close));
  const { data: preview, error, isFetching } = started;
  const port = preview && new URL(preview.url).port;
  return (
    <Dialog
      title="Preview"
      about="The application as this run left it, in a copy of its own. The agent wrote its pages."
    >
      {isFetching && (
        <p className="row" role="status">
          <LoaderCircle className="spin" /> Starting it. That includes the project's set-up.
        </p>
      )}
      {error && !isFetching && (
        <Notice tone="bad" actions={<Button onClick={() => started.refetch()}>Try again</Button>}>
          <p className="verbatim">{error.message}</p>
        </Notice>
      )}
      {preview && (
        <>
          <p role="status">
            It runs at <code>{preview.head.slice(0, 7)}</code>, and stops 30 minutes after its last use.
          </p>
          <pre className="block">{preview.command}</pre>
          {!LOCALHOST.includes(location.hostname) && (
            <Notice tone="plain">
              It listens only on the server's own machine. From another, first forward its port:{" "}
              <code>{`ssh -N -L ${port}:127.0.0.1:${port} ${location.hostname}`}</code>
            </Notice>
          )}
        </>
      )}
      {(preview || isFetching) && (
        <div className="row wrap form-actions">
          <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
            Stop it
          </Button>
          {preview && (
            <a className="button primary" href={preview.url} target="_blank" rel="noopener noreferrer">
              <ExternalLink />
              Open it
            </a>
          )}
        </div>
      )}
    </Dialog>
  );
}
