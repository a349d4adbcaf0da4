import "@fontsource-variable/inter";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/touch.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache";
import { App } from "./shell/App";

// Dialogs and the editor add style elements, which the content security policy admits only with this.
setNonce(document.documentElement.dataset.nonce ?? "");

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
