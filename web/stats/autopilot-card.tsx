import type { ReactNode } from "react";
import { post, withParams } from "../base/api.js";
import { useAction, useLive } from "../base/queries.js";
import type { AutopilotStatus, List } from "../base/records.js";
import { Link } from "../base/router.js";
import { labelOf, percent } from "../base/words.js";
import { Badge, Card, Failure, Tabs, Time } from "../ui/bits.js";
import { Loaded } from "../ui/states.js";

const MODES = { on: "On", shadow: "Shadow", off: "Off" };

export function AutopilotCard(): ReactNode {
  return (
    <Card title="Autopilot">
      <Loaded query={useLive<List<AutopilotStatus>>("autopilot")}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="muted">
              No question uses autopilot. Give one <code>autopilot: {"{ maxError: 0.02 }"}</code>, and its error shows
              here.
            </p>
          ) : (
            items.map((status) => <Pilot key={status.kind} status={status} />)
          )
        }
      </Loaded>
    </Card>
  );
}

function Pilot({ status }: { status: AutopilotStatus }): ReactNode {
  const { kind, mode, state, maxError, estimatedError, learned, decided, audited, overruled, steppedBackAt } = status;
  const setMode = useAction((chosen: string) => post("autopilot/mode", { mode: chosen, kind }));
  const scale = Math.max(maxError ?? 0, estimatedError ?? 0) * 1.25 || 1;
  const share = (error: number | null): string => `${((error ?? 0) / scale) * 100}%`;
  const isOver = (estimatedError ?? 0) > (maxError ?? 1);
  const isHeldBack = setMode.isSuccess && setMode.variables === "on" && mode !== "on";
  return (
    <div className="pilot stack tight">
      <div className="row">
        <h3>{kind}</h3>
        <span className="grow">
          <Badge tone={state === "ready" && mode === "on" ? "good" : "plain"}>
            {mode === "off"
              ? "Switched off"
              : mode === "shadow" && state === "ready"
                ? "Only watching"
                : labelOf(state)}
          </Badge>
        </span>
        <Tabs label={`Autopilot for ${kind}`} value={mode} options={MODES} onChange={setMode.mutate} />
      </div>
      <div className="row spread" style={{ width: share(maxError), minWidth: 260 }}>
        <span>
          Estimated error <b>{estimatedError === null ? "not known yet" : percent(estimatedError)}</b>
        </span>
        <span>
          Ceiling <b>{percent(maxError)}</b>
        </span>
      </div>
      <div className={`meter gauge ${isOver ? "over" : ""}`} aria-hidden>
        <i style={{ width: share(estimatedError) }} />
        {maxError !== null && <b style={{ left: share(maxError) }} />}
      </div>
      <small>
        Decided {decided}, and learned from {learned}. People overruled {overruled} of {audited} audited. Sure of{" "}
        {percent(status.coverage)} of recent questions.{" "}
        {status.markedWrong > 0 && `People marked ${status.markedWrong} of its decisions wrong. `}
        {status.outcomes.map((one) => `The ceiling for “${one.outcome}” is ${percent(one.maxError)}. `).join("")}
        {steppedBackAt && (
          <>
            It stepped back <Time at={steppedBackAt} />.
          </>
        )}
        {decided > 0 && (
          <>
            {" "}
            <Link to={withParams("attention", { show: "decided", source: "autopilot", kind })}>
              Check its decisions
            </Link>
          </>
        )}
        {isHeldBack && " The switch for all kinds, or the question’s own shadow setting, is stricter than On."}
      </small>
      <Failure error={setMode.error} />
    </div>
  );
}
