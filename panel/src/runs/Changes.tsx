import { FileDiff, X } from "lucide-react";
import { useSearchParams } from "wouter";
import { useRunDiff } from "../api/queries";
import { useCanSteer } from "../api/rights";
import { keptStore, useStore } from "../store";
import { Button, IconButton } from "../ui/Button";
import { Diff, type Place } from "../ui/Diff";
import { FormDialog, openDialog } from "../ui/dialogs";
import { TextArea } from "../ui/Form";
import { counted } from "../ui/format";
import { Empty, Loaded, Notice } from "../ui/states";
import { useAction } from "../ui/useAction";
import type { Run } from "./phases";
import { isRemembered, RememberField } from "./Remember";
import { resumeRun } from "./ResumeDialog";
import { Finding } from "./Verdict";
import { wordsIn } from "./words";

interface Comment extends Place {
  runId: string;
  text: string;
  isRemembered?: boolean;
}

// They outlast a visit to another page, and a reload.
const drafts = keptStore<Comment[]>("sessionStorage", "comments", []);
const drop = (gone: Comment[]) => drafts.set(drafts.get().filter((each) => !gone.includes(each)));
const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "center" });

export function Changes({ run }: { run: Run }) {
  const findingKey = useSearchParams()[0].get("finding");
  const canComment = useCanSteer(run) && !run.discarded;
  const comments = useStore(drafts).filter(({ runId }) => runId === run.id);
  const query = useRunDiff(run);
  const send = useAction(async () => {
    const remember = comments.filter((each) => each.isRemembered).map(({ text }) => text);
    await resumeRun(run, { message: followUpOf(comments), remember });
    drop(comments);
  }, "The comments are with the agent.");
  const findings = (run.verdict?.findings ?? []).map((finding, index) => ({
    ...finding,
    content: (
      <div className="finding" ref={findingKey === `${index}` ? reveal : undefined}>
        <Finding finding={finding} />
      </div>
    ),
  }));
  const unpinned = (run.verdict?.claims ?? [])
    .flatMap(({ details }) => details)
    .filter(({ path, line }) => line && run.verdict?.files.some((file) => file.path === path))
    .map((item) => ({ ...item, content: <Notice tone="warn">{item.text}</Notice> }));
  const drafted = comments.map((comment) => ({
    ...comment,
    content: (
      <Notice
        tone="plain"
        actions={<IconButton label="Remove the comment" icon={X} onClick={() => drop([comment])} />}
      >
        <p className="verbatim">{comment.text}</p>
        {comment.isRemembered && <small>When it is sent, it becomes a rule for every later run.</small>}
      </Notice>
    ),
  }));
  const comment = (place: Place) => openDialog(<CommentDialog runId={run.id} place={place} />);
  return (
    <Loaded query={query}>
      {({ text, problem }) =>
        problem ? (
          <Notice tone="warn">{problem}</Notice>
        ) : text.trim() ? (
          <>
            {comments.length > 0 && (
              <div className="row review-bar">
                <span className="grow">{counted(comments.length, "comment")} not sent yet</span>
                <Button look="primary" busy={send.isPending} onClick={() => send.mutate()}>
                  Send as a follow-up
                </Button>
              </div>
            )}
            <Diff
              text={text}
              remarks={[...findings, ...unpinned, ...drafted]}
              notRun={run.verdict?.coverage?.not_run}
              onComment={canComment ? comment : undefined}
            />
          </>
        ) : (
          <Empty icon={FileDiff} title="No changes yet">
            The agent's work appears here when its turn ends.
          </Empty>
        )
      }
    </Loaded>
  );
}

function CommentDialog({ runId, place }: { runId: string; place: Place }) {
  return (
    <FormDialog
      title={`Comment on ${place.path}:${place.line}`}
      about={<code>{place.code}</code>}
      submit="Add comment"
      onSubmit={async (form) =>
        drafts.set([
          ...drafts.get(),
          { ...place, runId, text: wordsIn(form, "text"), isRemembered: isRemembered(form) },
        ])
      }
    >
      <TextArea
        label="Comment"
        name="text"
        required
        hint="A rule keeps only your words, without the file or the line."
      />
      <RememberField />
    </FormDialog>
  );
}

function followUpOf(comments: Comment[]): string {
  const parts = comments.map(
    ({ path, line, isRemoved, code, text }) =>
      `${path}:${line}${isRemoved ? " (a line that you removed)" : ""}\n> ${code.trim().slice(0, 300)}\n\n${text}`,
  );
  // The first line may end up in a commit message, with none of the rest.
  const paths = [...new Set(comments.map(({ path }) => path))];
  return [
    `Address the review of ${paths.length > 2 ? `${paths.length} files` : paths.join(" and ")}.`,
    ...parts,
  ].join("\n\n");
}
