import { useQuery } from "@tanstack/react-query";
import { Paperclip } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { ApiError, type Schemas } from "../api/client";
import { Section } from "../ui/Page";
import { Notice } from "../ui/states";
import type { Run } from "./phases";
import "./claims.css";

type Attachment = Schemas["Attachment"];

const NOT_KEPT = "not-kept.txt";
const isPicture = ({ name }: Attachment) => /\.(png|jpe?g|gif)$/i.test(name);

export const addressOf = (runId: string, { path }: Attachment) =>
  `/api/v2/runs/${runId}/attachments/${path.split(/[/\\]/).slice(-2).map(encodeURIComponent).join("/")}`;

export const useText = (address?: string) =>
  useQuery({
    queryKey: ["attachment", address],
    enabled: !!address,
    staleTime: "static", // The address names the content.
    queryFn: async () => {
      const response = await fetch(address ?? "");
      if (response.ok) return response.text();
      const problem = response.status === 404 ? "is no longer kept" : "could not be loaded";
      throw new ApiError("ATTACHMENT", `The attachment ${problem}.`);
    },
  });

export function Picture({ alt, ...rest }: ComponentProps<"img"> & { alt: string; src: string }) {
  const [failed, setFailed] = useState<string>();
  if (failed === rest.src)
    return <small className="picture-missing">{alt} cannot be shown. It may have expired.</small>;
  return <img alt={alt} draggable={false} onError={() => setFailed(rest.src)} {...rest} />;
}

export function AttachmentLinks({ runId, of }: { runId: string; of: Attachment[] }) {
  if (!of.length) return null;
  return (
    <ul className="row wrap attachment-links">
      {of.map((each) => (
        <li key={each.name}>
          <a className="row" href={addressOf(runId, each)} target="_blank" rel="noopener noreferrer">
            <Paperclip />
            {each.name}
          </a>
        </li>
      ))}
    </ul>
  );
}

export function AgentAttachments({ run }: { run: Run }) {
  const list = run.attachments.find(({ name }) => name === NOT_KEPT);
  const leftOut = useText(list && addressOf(run.id, list)).data;
  const own = run.attachments.filter((each) => each !== list);
  if (!run.attachments.length) return null;
  return (
    <Section
      title="The agent's own attachments"
      about="The agent made these itself. Gema0 did not check them."
    >
      {own.some(isPicture) && (
        <ul className="attached-pictures">
          {own.filter(isPicture).map((each) => (
            <li key={each.name}>
              <a
                className="stack tight"
                href={addressOf(run.id, each)}
                target="_blank"
                rel="noopener noreferrer"
              >
                <Picture src={addressOf(run.id, each)} alt="The agent's picture" loading="lazy" />
                {each.name}
              </a>
            </li>
          ))}
        </ul>
      )}
      <AttachmentLinks runId={run.id} of={own.filter((each) => !isPicture(each))} />
      {leftOut && (
        <Notice tone="warn">
          <p className="verbatim">{leftOut.trim()}</p>
        </Notice>
      )}
    </Section>
  );
}
