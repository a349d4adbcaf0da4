import { Component, type ReactNode, useEffect } from "react";
import { isSignedIn } from "../api/client";
import { connect, connection } from "../api/stream";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Loading, Notice } from "../ui/states";
import { Toasts } from "../ui/toasts";
import { Login } from "./Login";
import { Shell } from "./Shell";
import "./theme";
import "./shell.css";

export function App() {
  return (
    <Boundary>
      {useStore(isSignedIn) ? <Connected /> : <Login />}
      <Toasts />
    </Boundary>
  );
}

function Connected() {
  useEffect(connect, []);
  // Nothing is read before the stream has its cursor, so no change can fall between the two.
  return useStore(connection) === "starting" ? <Loading /> : <Shell />;
}

class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <main className="sheet narrow">
        <Notice tone="bad" actions={<Button onClick={() => location.reload()}>Reload</Button>}>
          <strong>This page could not be shown</strong>
          <p>The server may be down, or may have been upgraded. {this.state.error.message}</p>
        </Notice>
      </main>
    );
  }
}
