import { Ellipsis, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { IconButton } from "./Button";

export function Menu({
  label,
  trigger,
  children,
}: {
  label?: string;
  trigger?: ReactNode;
  children: ReactNode;
}) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        {trigger ?? <IconButton label={label ?? "More"} icon={Ellipsis} />}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu" align="end" sideOffset={4} collisionPadding={8}>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

interface ItemProps {
  icon: LucideIcon;
  onSelect(): void;
  isDangerous?: boolean;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, onSelect, isDangerous, children }: ItemProps) {
  return (
    <DropdownMenu.Item className={`menu-item ${isDangerous ? "bad" : ""}`} onSelect={() => onSelect()}>
      <Icon />
      {children}
    </DropdownMenu.Item>
  );
}
