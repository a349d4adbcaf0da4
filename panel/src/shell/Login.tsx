import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../api/client";
import { Button } from "../ui/Button";
import { type Entries, Form, Input } from "../ui/Form";
import logo from "./logo.svg";

export function Login() {
  const [byToken, setByToken] = useState(false);
  const sso = useQuery({ queryKey: ["methods"], queryFn: () => body(api.GET("/api/v2/auth/methods")) }).data
    ?.sso;

  async function logIn(form: Entries) {
    await (byToken
      ? api.POST("/api/v2/auth/token", { body: { token: form.text("token") } })
      : api.POST("/api/v2/auth/login", {
          body: { name: form.text("name"), password: form.exact("password") },
        }));
    location.reload(); // Nothing that another user saw stays in memory.
  }

  return (
    <main className="login">
      <title>Log in · Gema0</title>
      <img src={logo} alt="" width={40} height={40} />
      <h1>Log in to Gema0</h1>
      <Form key={`${byToken}`} className="card padded stack" submit="Log in" onSubmit={logIn}>
        {byToken ? (
          <Input label="API token" name="token" type="password" required autoFocus />
        ) : (
          <>
            <Input label="Name" name="name" autoComplete="username" required autoFocus />
            <Input
              label="Password"
              name="password"
              type="password"
              autoComplete="current-password"
              required
            />
          </>
        )}
      </Form>
      {sso && (
        <a href={sso} className="button">
          Sign in with SSO
        </a>
      )}
      <Button look="quiet" onClick={() => setByToken(!byToken)}>
        {byToken ? "Use a password instead" : "Use a token instead"}
      </Button>
      <small>
        On the server, <code>gema0 user link</code> prints a login link.
      </small>
    </main>
  );
}
