import { ArrowUp, Square } from "lucide-react";
import { api, inSession, type Schemas } from "../api/client";
import { AgentOptions } from "../runs/NewRunDialog";
import { keptStore, useStore } from "../store";
import { Button } from "../ui/Button";
import { Form, Options } from "../ui/Form";
import { useAction } from "../ui/useAction";
import { changeSession, type Session } from "./actions";

const MODES = { plan: "Plan: read only", act: "Act: ask first", auto: "Auto: never ask" };
const unsent = keptStore<Record<string, string | undefined>>("sessionStorage", "unsent", {});

export function Composer({ session }: { session: Session }) {
  const params = inSession(session.id);
  const text = useStore(unsent)[session.id] ?? "";
  const write = (typed?: string) => unsent.set({ ...unsent.get(), [session.id]: typed });
  const change = useAction((wish: Schemas["SessionChange"]) => changeSession(session, wish));
  const abort = useAction(() => api.POST("/api/v2/sessions/{session_id}/abort", { params }));

  async function send() {
    if (session.is_replying || !text.trim()) return;
    await api.POST("/api/v2/sessions/{session_id}/prompt", { params, body: { text } });
    if (unsent.get()[session.id] === text) write();
    document.querySelector(".messages")?.scrollTo({ top: 0 });
  }

  return (
    <Form className="composer card" onSubmit={send}>
      <textarea
        aria-label="Message"
        placeholder="Write to the agent. Shift+Enter starts a new line."
        rows={2}
        value={text}
        onChange={(event) => write(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          event.stopPropagation();
          event.currentTarget.form?.requestSubmit();
        }}
      />
      <div className="row">
        <select
          className="inline"
          aria-label="Mode"
          value={session.mode}
          onChange={(event) => change.mutate({ mode: event.target.value as Session["mode"] })}
        >
          <Options of={MODES} />
        </select>
        <select
          className="inline"
          aria-label="Agent"
          value={session.agent ?? ""}
          onChange={(event) => change.mutate({ agent: event.target.value || null })}
        >
          <AgentOptions none="Default agent" chosen={session.agent} only={(agent) => agent.holds_dialogs} />
        </select>
        <span className="grow" />
        {session.is_replying ? (
          <Button key="abort" icon={Square} busy={abort.isPending} onClick={() => abort.mutate()}>
            Abort
          </Button>
        ) : (
          <Button type="submit" look="primary" icon={ArrowUp}>
            Send
          </Button>
        )}
      </div>
    </Form>
  );
}
