import { Button } from "../ui/Button";
import { Form, type FormProps } from "../ui/Form";
import { useProgress } from "./progress";

// The button that led here is gone, so the keyboard goes on from the heading.
const takeFocus = (heading: HTMLElement | null) => heading?.focus();

export function StepForm({
  title,
  about,
  beside,
  children,
  submit = "Continue",
  onSubmit,
}: FormProps & { title: string; about: string }) {
  const { index, go } = useProgress();
  const back = index > 0 && (
    <Button look="quiet" onClick={() => go(index - 1)}>
      Back
    </Button>
  );
  return (
    <Form
      submit={submit}
      onSubmit={onSubmit}
      beside={
        <>
          {back}
          {beside}
        </>
      }
    >
      <div className="stack tight">
        <h2 ref={takeFocus} tabIndex={-1}>
          {title}
        </h2>
        <p className="muted">{about}</p>
      </div>
      {children}
    </Form>
  );
}
