/** Names the notes folder that the console works in. With no project, it is that of the server's own folder. */
export interface Place {
  project_id?: string;
  repo_path?: string;
}

export interface Props {
  place: Place;
  isEditable: boolean;
}

export const at = (query: Place) => ({ query });
