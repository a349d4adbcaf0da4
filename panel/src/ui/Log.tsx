import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { Button } from "./Button";
import "./log.css";

export interface Line {
  text: string;
  look?: "heading" | "muted" | "good" | "warn" | "bad";
}

interface Props {
  label: string;
  lines: Line[];
  empty: string;
  /** Whether a screen reader speaks new lines. */
  isAnnounced?: boolean;
}

const LINE_HEIGHT = 20;

/** Draws only the lines in view, and follows the end until the reader scrolls away from it. */
export function Log({ label, lines, empty, isAnnounced }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [isFollowing, setFollowing] = useState(true);
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 12,
    paddingStart: 10,
    paddingEnd: 10,
    useFlushSync: false,
  });
  const height = list.getTotalSize();

  useLayoutEffect(() => {
    if (isFollowing) scroller.current?.scrollTo({ top: height });
  }, [isFollowing, height]);

  function onScroll({
    currentTarget: { scrollTop, scrollHeight, clientHeight },
  }: {
    currentTarget: Element;
  }) {
    if (scrollHeight - scrollTop - clientHeight < LINE_HEIGHT) setFollowing(true);
    else if (scrollTop < lastTop.current) setFollowing(false);
    lastTop.current = scrollTop;
  }

  return (
    <div className="log card">
      <div
        ref={scroller}
        className="log-lines"
        role="log"
        aria-live={isAnnounced ? "polite" : "off"}
        aria-label={label}
        tabIndex={0}
        onScroll={onScroll}
      >
        {!lines.length && <p className="log-empty muted">{empty}</p>}
        <div className="virtual" style={{ height }}>
          {list.getVirtualItems().map(({ index, start }) => (
            <div
              key={index}
              ref={list.measureElement}
              data-index={index}
              className={lines[index]?.look}
              style={{ transform: `translateY(${start}px)` }}
            >
              {lines[index]?.text}
            </div>
          ))}
        </div>
      </div>
      {!isFollowing && (
        <Button icon={ArrowDown} onClick={() => setFollowing(true)}>
          Follow
        </Button>
      )}
    </div>
  );
}
