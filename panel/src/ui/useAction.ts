import { useMutation } from "@tanstack/react-query";
import { refresh } from "../api/cache";
import { toast } from "./toasts";

/** A change that one click makes. A refusal is shown as a toast. */
export function useAction<Input = void, Output = unknown>(
  action: (input: Input) => Promise<Output>,
  done?: string,
) {
  return useMutation({
    mutationFn: action,
    onSuccess: () => done && toast(done),
    onError: (error) => toast(error.message, "bad"),
    onSettled: () => refresh(),
  });
}
