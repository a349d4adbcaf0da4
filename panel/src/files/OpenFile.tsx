import { useQuery } from "@tanstack/react-query";
import { createPatch } from "diff";
import { useEffect, useState } from "react";
import { cache } from "../api/cache";
import { api, body, hasCode, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { canEdit } from "../api/rights";
import { Button } from "../ui/Button";
import { Diff } from "../ui/Diff";
import { FormDialog, openDialog } from "../ui/dialogs";
import { Badge, Loading, Missing, Notice } from "../ui/states";
import { useAction } from "../ui/useAction";
import { askForPath } from "./actions";
import { Editor } from "./Editor";
import { at, FILES, fileQuery } from "./queries";
import { download } from "./Stranded";
import {
  keyOf,
  mayDiscard,
  moveTabs,
  openTab,
  type Place,
  setDraft,
  type Tab,
  tabAt,
  tabsInTheWay,
} from "./tabs";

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

  // A link is another name for a file, which must have one tab.
  useEffect(() => {
    if (disk && disk.path !== tab.path && !tabsInTheWay(tab, disk.path).length) moveTabs(tab, disk.path);
  }, [tab, disk]);

  const save = useAction((over: string | null) => saveOver(tab, over));

  if (!draft && !disk) {
    if (error) return <Notice tone="bad">{error.message}</Notice>;
    return disk === null ? <Missing>There is no {tab.path} in the workspace.</Missing> : <Loading />;
  }
  // It is there, but no longer as text that can be shown.
  const unreadable = error && !hasCode(error, "UNAVAILABLE") ? error.message : undefined;
  const isConflict = !!draft && disk !== undefined && draft.version !== version && !save.isPending;
  const saveDraft = () =>
    draft && !isConflict && !unreadable && !save.isPending && save.mutate(draft.version);
  const saveElsewhere = () =>
    askForPath({
      title: "Save as a new file",
      submit: "Save",
      initial: tab.path,
      async onPath(path) {
        const content = tabAt(tab)?.draft?.text ?? "";
        const saved = await body(api.PUT(FILES, { params: at({ ...tab, path }), body: { content } }));
        setDraft(tab, undefined);
        openTab({ projectId: tab.projectId, path: saved.path });
      },
    });
  return (
    <>
      <div className="row file-bar">
        <code className="grow clip muted">{tab.path}</code>
        {isForeign && <Badge tone="info">In {project?.name ?? "a project that is gone"}</Badge>}
        {canEdit(project) ? (
          <Button
            disabled={!draft || isConflict || !!unreadable}
            busy={save.isPending}
            title="Ctrl+S"
            onClick={saveDraft}
          >
            {draft ? "Save" : "Saved"}
          </Button>
        ) : (
          <Badge>Read only</Badge>
        )}
      </div>
      {(isConflict || unreadable) && (
        <div role="alert">
          <Notice
            tone="warn"
            actions={
              draft && (
                <>
                  {!unreadable && (
                    <Button onClick={() => openDialog(<Comparison place={tab} first={disk} />)}>
                      Compare
                    </Button>
                  )}
                  <Button onClick={async () => (await mayDiscard([tab])) && setDraft(tab, undefined)}>
                    Discard mine
                  </Button>
                  {unreadable && <Button onClick={() => download(tab)}>Download my text</Button>}
                  <Button onClick={saveElsewhere}>Save as a new file</Button>
                </>
              )
            }
          >
            <strong>
              {unreadable
                ? "This file can no longer be read."
                : `This file was ${disk ? "changed" : "deleted"} while you ${draft ? "edited it" : "had it open"}.`}
            </strong>{" "}
            {unreadable} {draft && "Your text is not saved, and nothing has been overwritten."}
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

/** Resolves to false if the file is no longer that version. The page says so once it has read it again. */
async function saveOver(place: Place, version: string | null): Promise<boolean> {
  const content = tabAt(place)?.draft?.text;
  if (content === undefined) return true;
  const options = fileQuery(place);
  try {
    const saved = await body(api.PUT(FILES, { params: at(place), body: { content, version } }));
    await cache.cancelQueries(options);
    cache.setQueryData(options.queryKey, saved);
    const text = tabAt(place)?.draft?.text ?? content; // More may have been typed meanwhile.
    setDraft(place, text === content ? undefined : { text, version: saved.version });
    return true;
  } catch (refusal) {
    if (!hasCode(refusal, "CONFLICT")) throw refusal;
    return false;
  }
}

/** Saving from here replaces only the version that is shown. One that came later is shown first. */
function Comparison({ place, first }: { place: Place; first?: Schemas["File"] | null }) {
  const [theirs, setTheirs] = useState(first);
  const latest = useQuery(fileQuery(place)).data;
  const isBehind = latest?.version !== theirs?.version;
  const mine = tabAt(place)?.draft?.text ?? "";
  const patch = createPatch(place.path, theirs?.content ?? "", mine, undefined, undefined, {
    timeout: LONGEST_COMPARISON_MS,
  });
  async function save() {
    if (await saveOver(place, theirs?.version ?? null)) return;
    setTheirs(await cache.fetchQuery(fileQuery(place)));
    throw new Error("The file was changed again, so nothing was saved. This now shows its newest text.");
  }
  return (
    <FormDialog
      title="Compare"
      about="What saving your text would change in the file."
      submit="Save mine over it"
      isWide
      isDangerous
      onSubmit={save}
    >
      {isBehind && (
        <Notice tone="warn" actions={<Button onClick={() => setTheirs(latest)}>Compare with that</Button>}>
          The file has been changed again.
        </Notice>
      )}
      <Diff text={patch ?? "The two differ too much to be compared here."} />
    </FormDialog>
  );
}
