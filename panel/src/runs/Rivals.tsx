import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { api, inRun, type Schemas } from "../api/client";
import { useRunDiff } from "../api/queries";
import { useCanSteer } from "../api/rights";
import { Button } from "../ui/Button";
import { Diff } from "../ui/Diff";
import { counted, dollars, spoken } from "../ui/format";
import { Facts, Section } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { useAction } from "../ui/useAction";
import { type Run, RunBadge } from "./phases";
import { Requirements } from "./Requirements";
import { nameOf, type Race, WinnerBadge } from "./race";

export function RaceNotice({ run, race }: { run: Run; race: Race }) {
  const winner = [run, ...run.rivals].find(({ id }) => id === race.winner);
  const verb = race.is_picked ? "is picked" : "wins";
  const outcome = winner ? `${winner === run ? "This run" : nameOf(winner)} ${verb}.` : "None has won yet.";
  return (
    <Notice tone="plain" actions={<Link href={`/runs/${run.id}/rivals`}>Compare them</Link>}>
      It races {counted(run.rivals.length, "rival")}. {outcome}
    </Notice>
  );
}

export function Rivals({ run, race }: { run: Run; race: Race }) {
  const places = race.standings.map((standing) => standing.run);
  const placeOf = ({ id }: Run) => (places.includes(id) ? places.indexOf(id) : places.length);
  const all = [run, ...run.rivals].toSorted((a, b) => placeOf(a) - placeOf(b) || a.id.localeCompare(b.id));
  const names = Object.fromEntries(all.map((each) => [each.id, nameOf(each)]));
  const isOver = all.some(({ accepted_into }) => accepted_into);
  const disputed = race.matrix.flatMap((check) =>
    check.failures.map((failure) => ({ ...check, ...failure })),
  );
  return (
    <>
      {disputed.length > 0 && (
        <Section
          title="Where they disagree"
          about="The goal was unclear here, or one of them missed it. A rival's test can be wrong."
        >
          <ul className="card list">
            {disputed.map(({ test, tests_of, code_of, message }) => (
              <li key={`${test} ${tests_of} ${code_of}`}>
                <div className="grow stack tight">
                  <p>
                    <code>{test}</code> of {names[tests_of]} fails on {names[code_of]}
                  </p>
                  <p className="run-cause">{message}</p>
                </div>
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Requirements runs={all} names={names} />
      <div className="rivals">
        {all.map((rival) => (
          <Rival key={rival.id} run={rival} race={race} names={names} isOver={isOver} />
        ))}
      </div>
    </>
  );
}

interface RivalProps {
  run: Run;
  race: Race;
  names: Record<string, string>;
  isOver: boolean;
}

function Rival({ run, race, names, isOver }: RivalProps) {
  const standing = race.standings.find((each) => each.run === run.id);
  const pick = useAction(async () => {
    await api.POST("/api/v2/runs/{run_id}/pick", { params: inRun(run.id) });
    navigate(`/runs/${run.id}/rivals`); // So that every control above acts on the run that is picked.
  });
  const canPick = useCanSteer(run) && standing && !isOver && race.winner !== run.id;
  const checks = race.matrix.filter(({ code_of }) => code_of === run.id);
  return (
    <section className="stack" aria-label={names[run.id]}>
      <div className="card padded stack">
        <div className="row wrap">
          <Link href={`/runs/${run.id}`} className="grow">
            <strong>{names[run.id]}</strong>
          </Link>
          <WinnerBadge run={run} race={race} />
          <RunBadge run={run} />
          {canPick && (
            <Button busy={pick.isPending} onClick={() => pick.mutate()}>
              Pick this one
            </Button>
          )}
        </div>
        <Facts
          of={{
            ...Object.fromEntries(checks.map((check) => [`Tests of ${names[check.tests_of]}`, tally(check)])),
            Audit: standing && spoken(standing.audit),
            Changed: standing && `${counted(standing.lines, "line")} outside tests`,
            Iterations: `${run.iteration}`,
            Cost: run.cost_usd !== null && dollars(run.cost_usd),
          }}
        />
      </div>
      {!run.discarded && <RivalDiff run={run} />}
    </section>
  );
}

function RivalDiff({ run }: { run: Run }) {
  return (
    <Loaded query={useRunDiff(run)}>
      {({ text, problem }) => (problem ? <Notice tone="warn">{problem}</Notice> : <Diff text={text} />)}
    </Loaded>
  );
}

function tally({ failed, passed, not_run }: Schemas["CrossCheck"]): string {
  const counts = Object.entries({ fail: failed, pass: passed, "cannot run": not_run });
  return counts.flatMap(([word, count]) => (count ? [`${count} ${word}`] : [])).join(", ") || "None new";
}
