import { PanelLeft } from "lucide-react";
import { Dialog } from "radix-ui";
import { lazy, Suspense, useEffect, useState } from "react";
import { Route, Switch, useLocation } from "wouter";
import { connection } from "../api/stream";
import { Stranded } from "../files/Stranded";
import { HomePage } from "../home/HomePage";
import { useStore } from "../store";
import { IconButton } from "../ui/Button";
import { Dialogs } from "../ui/dialogs";
import { Loading, Missing } from "../ui/states";
import { AutonomySwitch, useAutonomy } from "./AutonomySwitch";
import { useAccess } from "./access";
import { useAttention } from "./attention";
import { useFocusFallback } from "./focus";
import { usePalette } from "./Palette";
import { useIsPhone } from "./phone";
import { Brand, Sidebar } from "./Sidebar";

const RunPage = lazy(() => import("../runs/RunPage"));
const ProjectPage = lazy(() => import("../projects/ProjectPage"));
const SessionPage = lazy(() => import("../sessions/SessionPage"));
const StatsPage = lazy(() => import("../stats/StatsPage"));
const ConsolePage = lazy(() => import("../console/ConsolePage"));
const InstallPage = lazy(() => import("../install/InstallPage"));
const SettingsPage = lazy(() => import("../settings/SettingsPage"));

export function Shell() {
  const isPhone = useIsPhone();
  const isLost = useStore(connection) === "lost";
  const isOff = useAutonomy() === false;
  usePalette();
  useAccess();
  useAttention();
  useFocusFallback();
  return (
    <div className="shell">
      <a href="#main" className="skip button">
        Skip to the page
      </a>
      {isPhone ? <TopBar /> : <Sidebar footer={<AutonomySwitch />} />}
      <main id="main" tabIndex={-1}>
        <div role="status">
          {isLost && <p className="banner warn">Reconnecting to the server. Nothing will be missed.</p>}
          {isOff && <p className="banner bad">Autonomy is off. Every run stops before its next turn.</p>}
        </div>
        <Stranded />
        <Suspense fallback={<Loading />}>
          <Switch>
            <Route path="/" component={HomePage} />
            <Route path="/runs/:id/:tab?">{(at) => <RunPage key={at.id} {...at} />}</Route>
            <Route path="/projects/:id/:tab?">{(at) => <ProjectPage key={at.id} {...at} />}</Route>
            <Route path="/sessions/:id/:tab?">{(at) => <SessionPage key={at.id} {...at} />}</Route>
            <Route path="/console/:tab?">{(at) => <ConsolePage {...at} />}</Route>
            <Route path="/stats" component={StatsPage} />
            <Route path="/install" component={InstallPage} />
            <Route path="/settings/:tab?">{(at) => <SettingsPage {...at} />}</Route>
            <Route>
              <Missing>There is no page at this address.</Missing>
            </Route>
          </Switch>
        </Suspense>
      </main>
      <Dialogs />
    </div>
  );
}

function TopBar() {
  const [isOpen, setOpen] = useState(false);
  const [path] = useLocation();
  useEffect(() => {
    if (path) setOpen(false);
  }, [path]);
  return (
    <header className="top-bar row">
      <Dialog.Root open={isOpen} onOpenChange={setOpen}>
        <Dialog.Trigger asChild>
          <IconButton label="Open the sidebar" icon={PanelLeft} />
        </Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Overlay className="overlay" />
          <Dialog.Content className="drawer" aria-describedby={undefined}>
            <Dialog.Title className="unseen">Sidebar</Dialog.Title>
            <Sidebar footer={<AutonomySwitch asksFirst />} />
          </Dialog.Content>
        </Dialog.Portal>
      </Dialog.Root>
      <Brand />
      <AutonomySwitch asksFirst />
    </header>
  );
}
