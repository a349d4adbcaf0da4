import { useQuery } from "@tanstack/react-query";
import { createPatch } from "diff";
import { cache } from "../api/cache";
import { api, body, hasCode } from "../api/client";
import { useProject } from "../api/queries";
import { canEdit } from "../api/rights";
import { Button } from "../ui/Button";
import { Diff } from "../ui/Diff";
import { Dialog, openDialog } from "../ui/dialogs";
import { Badge, Loading, Missing, Notice } from "../ui/states";
import { useAction } from "../ui/useAction";
import { Editor } from "./Editor";
import { at, FILES, fileQuery } from "./queries";
import { keyOf, setDraft, type Tab, tabAt } from "./tabs";

// A program that writes the file tells the server nothing.
const LOOK_MS = 4000;
const LONGEST_COMPARISON_MS = 1000;

export default function OpenFile({ tab, isForeign }: { tab: Tab; isForeign: boolean }) {
  const project = useProject(tab.projectId);
  const options = fileQuery(tab);
  const { data: disk, error } = useQuery({
    ...options,
    refetchInterval: ({ state }) => !!state.data && LOOK_MS,
  });
  const { draft } = tab;
  const version = disk?.version ?? null;

  const save = useAction(async (over: string | null) => {
    const content = tabAt(tab)?.draft?.text;
    if (content === undefined) return;
    try {
      const saved = await body(api.PUT(FILES, { params: at(tab), body: { content, version: over } }));
      await cache.cancelQueries(options);
      cache.setQueryData(options.queryKey, saved);
      const text = tabAt(tab)?.draft?.text ?? content; // More may have been typed meanwhile.
      setDraft(tab, text === content ? undefined : { text, version: saved.version });
    } catch (refusal) {
      if (!hasCode(refusal, "CONFLICT")) throw refusal; // That one is shown once the file is read again.
    }
  });

  if (!draft && !disk) {
    if (error) return <Notice tone="bad">{error.message}</Notice>;
    return disk === null ? <Missing>There is no {tab.path} in the workspace.</Missing> : <Loading />;
  }
  const isConflict = !!draft && disk !== undefined && draft.version !== version && !save.isPending;
  const saveDraft = () => draft && !isConflict && !save.isPending && save.mutate(draft.version);
  const compare = () =>
    openDialog(<Comparison path={tab.path} theirs={disk?.content ?? ""} mine={draft?.text ?? ""} />);
  return (
    <>
      <div className="row file-bar">
        <code className="grow clip muted">{tab.path}</code>
        {isForeign && <Badge tone="info">In {project?.name ?? "a project that is gone"}</Badge>}
        {canEdit(project) ? (
          <Button disabled={!draft || isConflict} busy={save.isPending} title="Ctrl+S" onClick={saveDraft}>
            {draft ? "Save" : "Saved"}
          </Button>
        ) : (
          <Badge>Read only</Badge>
        )}
      </div>
      {isConflict && (
        <div role="alert">
          <Notice
            tone="warn"
            actions={
              <>
                <Button onClick={compare}>Compare</Button>
                <Button onClick={() => setDraft(tab, undefined)}>Discard mine</Button>
                <Button onClick={() => save.mutate(version)}>Save mine over it</Button>
              </>
            }
          >
            <strong>This file was {disk ? "changed" : "deleted"} while you edited it.</strong> Nothing has
            been overwritten.
          </Notice>
        </div>
      )}
      <Editor
        id={keyOf(tab)}
        path={tab.path}
        text={draft?.text ?? disk?.content ?? ""}
        isReadOnly={!canEdit(project)}
        onSave={saveDraft}
        onChange={(text) => {
          const isBack = text === disk?.content && !save.isPending;
          setDraft(tab, isBack ? undefined : { text, version: draft ? draft.version : version });
        }}
      />
    </>
  );
}

function Comparison({ path, theirs, mine }: { path: string; theirs: string; mine: string }) {
  const patch = createPatch(path, theirs, mine, undefined, undefined, { timeout: LONGEST_COMPARISON_MS });
  return (
    <Dialog title="Compare" about="What saving your text would change in the file as it is now." isWide>
      <Diff text={patch ?? "The two differ too much to be compared here."} />
    </Dialog>
  );
}
