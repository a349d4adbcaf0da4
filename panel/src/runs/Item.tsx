import { CircleAlert, CircleCheck, CircleX } from "lucide-react";
import type { Schemas } from "../api/client";

export const ICONS = { good: CircleCheck, warn: CircleAlert, bad: CircleX, plain: null, info: null };

interface Props {
  item: Pick<Schemas["Item"], "code" | "text" | "detail" | "tone">;
  /** Its detail is the code of a test. */
  isCode?: boolean;
}

export function Item({ item: { code, text, detail, tone }, isCode }: Props) {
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
          <details open={isCode}>
            <summary className="muted">{isCode ? "Its code" : "Output"}</summary>
            <pre className="block">{detail}</pre>
          </details>
        )}
      </div>
    </div>
  );
}
