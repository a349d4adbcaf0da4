import { useQuery } from "@tanstack/react-query";
import { Download, Stamp } from "lucide-react";
import { useState } from "react";
import { api, body, inRun } from "../api/client";
import { Button, CopyButton } from "../ui/Button";
import { Select } from "../ui/Form";
import { Markdown } from "../ui/Markdown";
import { Empty, Loaded, Notice } from "../ui/states";
import type { Run } from "./phases";

export function Receipt({ run }: { run: Run }) {
  const [chosen, choose] = useState<number>();
  const number = chosen ?? run.receipts;
  const isNewest = number === run.receipts;
  const query = useQuery({
    queryKey: ["receipt", run.id, number, run.head],
    queryFn: () =>
      body(
        api.GET("/api/v2/runs/{run_id}/receipt", {
          params: { ...inRun(run.id), query: { number: isNewest ? undefined : number } },
        }),
      ),
    enabled: number > 0,
  });
  if (!number) {
    return (
      <Empty icon={Stamp} title={run.is_answered ? "No receipt" : "No receipt yet"}>
        Gema0 signs one when a change has passed its proof.
      </Empty>
    );
  }
  return (
    <Loaded query={query}>
      {({ document, markdown, problem, moved_to }) => (
        <div className="stack">
          {(run.receipts > 1 || run.phase !== "done") && (
            <Select label="Receipt" value={number} onChange={(event) => choose(Number(event.target.value))}>
              {Array.from({ length: run.receipts }, (_, index) => (
                <option key={index} value={index + 1}>
                  {index + 1} of {run.receipts}
                  {(index + 1 < run.receipts || run.phase !== "done") && ", before a follow-up"}
                </option>
              ))}
            </Select>
          )}
          {moved_to && (
            <Notice tone="warn">
              <strong>This receipt is for earlier work</strong>
              <p>
                The branch has moved to <code>{moved_to.slice(0, 7)}</code>, of which it proves nothing.
              </p>
            </Notice>
          )}
          <Notice
            tone={problem ? "bad" : moved_to || !isNewest ? "plain" : "good"}
            actions={
              <>
                <CopyButton label="Copy as Markdown" text={markdown} />
                <Button icon={Download} onClick={() => download(`${run.id}.receipt.json`, document)}>
                  Signed JSON
                </Button>
              </>
            }
          >
            <strong>{problem ? "This receipt cannot be trusted" : "The signature holds"}</strong>
            <p>{problem ?? "It was signed by this installation, and has not been changed since."}</p>
          </Notice>
          <div className="card padded">
            <Markdown text={markdown} />
          </div>
        </div>
      )}
    </Loaded>
  );
}

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
