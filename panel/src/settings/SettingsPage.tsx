import { useRights } from "../api/rights";
import { Page, Tabs } from "../ui/Page";
import { Missing } from "../ui/states";
import { Account } from "./Account";
import { Agents } from "./Agents";
import { Audit } from "./Audit";
import { Keys } from "./Keys";
import { Users } from "./Users";
import { Workers } from "./Workers";

export default function SettingsPage({ tab = "agents" }: { tab?: string }) {
  const { oversees, audits } = useRights();
  const views = [
    { id: "agents", label: "Agents", View: Agents },
    { id: "keys", label: "SSH keys", View: Keys },
    { id: "workers", label: "Workers", View: Workers },
    ...(oversees ? [{ id: "users", label: "Users", View: Users }] : []),
    ...(audits ? [{ id: "audit", label: "Audit log", View: Audit }] : []),
    { id: "account", label: "Your account", View: Account },
  ];
  const View = views.find(({ id }) => id === tab)?.View;
  return (
    <Page
      title="Settings"
      tabs={
        <Tabs
          base="/settings"
          current={tab}
          of={Object.fromEntries(views.map(({ id, label }) => [id, label]))}
        />
      }
    >
      <div className="sheet">
        {View ? <View /> : <Missing>There are no such settings, or your role does not show them.</Missing>}
      </div>
    </Page>
  );
}
