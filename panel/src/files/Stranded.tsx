import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Notice } from "../ui/states";
import { closeTabs, keyOf, stranded, type Tab } from "./tabs";

export function download({ path, draft }: Tab): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([draft?.text ?? ""], { type: "application/octet-stream" }));
  link.download = path.split("/").pop() ?? "";
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Offers the text that was being edited when somebody else took its project away. */
export function Stranded() {
  return useStore(stranded).map((tab) => (
    <Notice
      key={keyOf(tab)}
      tone="warn"
      actions={
        <>
          <Button onClick={() => download(tab)}>Download my text</Button>
          <Button onClick={() => closeTabs([tab])}>Discard it</Button>
        </>
      }
    >
      Your edits to {tab.path} cannot be saved, since its project is no longer open to you.
    </Notice>
  ));
}
