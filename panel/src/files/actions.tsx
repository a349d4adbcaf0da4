import { Pencil, Trash2 } from "lucide-react";
import { useSearchParams } from "wouter";
import { cache } from "../api/cache";
import { api, inProject } from "../api/client";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { Input } from "../ui/Form";
import { Menu, MenuItem } from "../ui/Menu";
import { FILES, fileQuery } from "./queries";
import { dropTabs, mayDiscard, moveTabs, normalPath, type Place, tabsInTheWay, tabsUnder } from "./tabs";

interface PathQuestion {
  title: string;
  submit: string;
  /** The request's name for the path. */
  name?: string;
  initial?: string;
  placeholder?: string;
  onPath(path: string): Promise<unknown>;
}

export const askForPath = ({ title, submit, name = "path", initial, placeholder, onPath }: PathQuestion) =>
  openDialog(
    <FormDialog title={title} submit={submit} onSubmit={(form) => onPath(form.text(name))}>
      <Input
        label="Path"
        name={name}
        className="mono"
        required
        defaultValue={initial}
        placeholder={placeholder}
      />
    </FormDialog>,
  );

export function EntryMenu({ place }: { place: Place }) {
  const { projectId, path } = place;
  const params = inProject(projectId);
  const setSearch = useSearchParams()[1];
  // The address may name the file, and would open it again.
  const forgetAddress = () => setSearch({}, { replace: true });

  async function move(typed: string) {
    const to = normalPath(/\/\.?$/.test(typed) ? `${typed}/${path.split("/").pop()}` : typed);
    if (!(await mayDiscard(tabsInTheWay(place, to)))) return false;
    await api.POST(`${FILES}/move`, { params, body: { path, to: typed } });
    forgetAddress();
    moveTabs(place, to);
  }

  function remove() {
    // Only for a file that the person has in view as text.
    const read = tabsUnder(place).length ? cache.getQueryState(fileQuery(place).queryKey) : undefined;
    const version = read?.error ? undefined : read?.data?.version;
    const edits = tabsUnder(place).some(({ draft }) => draft) ? " Your unsaved edits go too." : "";
    return confirm(`Delete ${path}?`, `Only git can bring it back.${edits}`, "Delete", async () => {
      await api.DELETE(FILES, { params: { ...params, query: { path, version } } });
      forgetAddress();
      dropTabs(tabsUnder(place));
    });
  }

  return (
    <Menu label={`Actions for ${path}`}>
      <MenuItem
        icon={Pencil}
        onSelect={() =>
          askForPath({ title: `Rename ${path}`, submit: "Rename", name: "to", initial: path, onPath: move })
        }
      >
        Rename or move
      </MenuItem>
      <MenuItem icon={Trash2} isDangerous onSelect={remove}>
        Delete
      </MenuItem>
    </Menu>
  );
}
