import { Checkbox, type Entries } from "../ui/Form";

/** The tick that keeps what a person wrote as one of the project's invariants. */
export function RememberField() {
  return <Checkbox name="remember" label="Remember this as a rule for every later run" />;
}

export const isRemembered = (form: Entries) => form.flag("remember");
