import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import "./markdown.css";

// Parsing is slow on the page's one thread, so a longer text is shown as it is.
const LONGEST_PARSED = 60_000;

const COMPONENTS: Components = {
  a: ({ href, children }) =>
    href ? (
      <a href={href} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
  // Loading an image would tell its host what the agent put into its address.
  img: ({ alt }) => <span className="muted">[image: {alt}]</span>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  pre: ({ children }) => <pre className="block">{children}</pre>,
};

/** HTML in the text is shown as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  if (text.length > LONGEST_PARSED) return <p className="verbatim">{text}</p>;
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
