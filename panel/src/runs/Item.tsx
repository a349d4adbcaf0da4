import { CircleAlert, CircleCheck, CircleX } from "lucide-react";
import type { Schemas } from "../api/client";

export const ICONS = { good: CircleCheck, warn: CircleAlert, bad: CircleX, plain: null, info: null };

export function Item({ item: { code, text, detail, tone } }: { item: Schemas["Item"] }) {
  const Icon = ICONS[tone];
  return (
    <div className="row evidence">
      {Icon && <Icon className={tone} />}
      <div className="grow stack tight">
        <div className="row wrap">
          {code && <code>{code}</code>}
          {text && <span className={code && "muted"}>{text}</span>}
        </div>
        {detail && (
          <details>
            <summary className="muted">Output</summary>
            <pre className="block">{detail}</pre>
          </details>
        )}
      </div>
    </div>
  );
}
