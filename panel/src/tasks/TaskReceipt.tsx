import { useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { Dialog } from "../ui/dialogs";
import { Markdown } from "../ui/Markdown";
import { Loaded } from "../ui/states";

export default function TaskReceipt({ id: task_id }: { id: string }) {
  const query = useQuery({
    queryKey: ["receipt", task_id],
    queryFn: () => body(api.GET("/api/v2/tasks/{task_id}/receipt", { params: { path: { task_id } } })),
  });
  return (
    <Dialog title="Receipt" isWide>
      <Loaded query={query}>{({ markdown }) => <Markdown text={markdown} />}</Loaded>
    </Dialog>
  );
}
