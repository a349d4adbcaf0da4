import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, everything } from "../api/client";
import { Button, CopyButton } from "../ui/Button";
import { confirm } from "../ui/dialogs";
import { Form } from "../ui/Form";
import { Loaded, Notice } from "../ui/states";
import { Time } from "../ui/Time";

const LIST = "/api/v2/users/{user_id}/tokens";

export function Secret({ token }: { token: string }) {
  return (
    <Notice tone="good" actions={<CopyButton label="Copy the token" text={token} />}>
      <strong>Copy this token now. It is not shown again.</strong>
      <p className="mono">{token}</p>
    </Notice>
  );
}

export function Tokens({ userId: user_id, isEditable }: { userId: string; isEditable: boolean }) {
  const [issued, setIssued] = useState<string>();
  const path = { user_id };
  const query = useQuery({
    queryKey: ["tokens", user_id],
    queryFn: () => everything((query) => api.GET(LIST, { params: { path, query } })),
  });
  const revoke = (token_id: string, name: string) =>
    confirm(`Revoke "${name}"?`, "Whatever uses this token is locked out at once.", "Revoke", () =>
      api.DELETE(`${LIST}/{token_id}`, { params: { path: { user_id, token_id } } }),
    );
  const issue = async (name: string) =>
    setIssued((await body(api.POST(LIST, { params: { path }, body: { name } }))).token);
  return (
    <>
      <Loaded query={query}>
        {(tokens) => (
          <ul className="card list">
            {!tokens.length && <li className="muted">There are no tokens.</li>}
            {tokens.map(({ id, name, created_at }) => (
              <li key={id}>
                <span className="grow clip">{name}</span>
                <small>
                  <Time at={created_at} />
                </small>
                {isEditable && (
                  <Button aria-label={`Revoke ${name}`} onClick={() => revoke(id, name)}>
                    Revoke
                  </Button>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      {issued && <Secret token={issued} />}
      {isEditable && (
        <Form
          className="inline-form"
          submit="Create token"
          isPlain
          clears
          onSubmit={(form) => issue(form.text("name"))}
        >
          <input
            name="name"
            aria-label="What the token is for"
            placeholder="What it is for"
            required
            autoComplete="off"
          />
        </Form>
      )}
    </>
  );
}
