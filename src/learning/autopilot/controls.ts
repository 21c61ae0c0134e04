import { isoTime } from "../../base/clock.js";
import { HandraiseError } from "../../base/errors.js";
import { checkName, refuseUnknownKeys } from "../../base/options.js";
import { didYouMean } from "../../base/suggest.js";
import type { Foundation } from "../../store/foundation.js";
import { ALL_KINDS, forgetKind, listKinds, loadKind, loadMode, saveMode } from "./case-table.js";
import { Replica } from "./replica.js";
import { standingOf } from "./standing.js";
import type { AutopilotApi, AutopilotMode, AutopilotStatus } from "./types.js";

const CODE = "invalid_input";

export class AutopilotControls implements AutopilotApi {
  readonly #foundation: Foundation;

  constructor(foundation: Foundation) {
    this.#foundation = foundation;
  }

  async status(kind?: string): Promise<AutopilotStatus[]> {
    const kinds = await listKinds(this.#foundation.store);
    if (kind !== undefined && !kinds.includes(checkName(kind, "kind", CODE))) throw unknownKind(kind, kinds);
    return Promise.all((kind === undefined ? kinds : [kind]).map((name) => this.#statusOf(name)));
  }

  async setMode(mode: AutopilotMode, options: { kind?: string; by?: string } = {}): Promise<void> {
    if (!["on", "shadow", "off"].includes(mode)) throw new HandraiseError(CODE, "The mode must be on, shadow or off.");
    refuseUnknownKeys(options, ["kind", "by"], "setMode", CODE);
    const kind = options.kind === undefined ? undefined : checkName(options.kind, "kind", CODE);
    const actor = actorOf(options);
    const { store, audit } = this.#foundation;
    await store.transaction(async (tx) => {
      saveMode(tx, kind ?? ALL_KINDS, mode);
      audit.append(tx, { type: "autopilot.switched", actor, data: { kind: kind ?? null, mode } });
    });
  }

  async reset(kind: string, options: { by?: string } = {}): Promise<void> {
    refuseUnknownKeys(options, ["by"], "reset", CODE);
    checkName(kind, "kind", CODE);
    const actor = actorOf(options);
    const { store, audit } = this.#foundation;
    const existed = await store.transaction(async (tx) => {
      if (!(await forgetKind(tx, kind))) return false;
      audit.append(tx, { type: "autopilot.reset", actor, data: { kind } });
      return true;
    });
    if (!existed) throw unknownKind(kind, await listKinds(store));
  }

  async #statusOf(kind: string): Promise<AutopilotStatus> {
    const { store } = this.#foundation;
    const [row, switched] = await Promise.all([loadKind(store, kind), loadMode(store, kind)]);
    const {
      generation = 0,
      cases = 0,
      embedder = "",
      learned = 0,
      decided = 0,
      audited = 0,
      overruled = 0,
    } = row ?? {};
    const replica = new Replica(this.#foundation, { kind, generation, embedder, learns: false });
    await replica.catchUp(cases);
    const maxErrorFor = row?.outcome_ceilings ? JSON.parse(row.outcome_ceilings) : undefined;
    const { state, ...standing } = standingOf(replica.predictor, { maxError: row?.max_error ?? 0, maxErrorFor });
    return {
      kind,
      mode: switched === "on" && row?.shadow ? "shadow" : switched,
      state,
      maxError: row?.max_error ?? null,
      learned,
      decided,
      audited,
      overruled,
      ...standing,
      steppedBackAt: replica.steppedBackAt === undefined ? null : isoTime(replica.steppedBackAt),
    };
  }
}

function actorOf({ by }: { by?: string }): string | null {
  return by === undefined ? null : checkName(by, "by", CODE);
}

function unknownKind(kind: string, kinds: readonly string[]): HandraiseError {
  const hint = didYouMean(kind, kinds) || " `handraise autopilot status` lists those it knows.";
  return new HandraiseError("not_found", `Autopilot has no record of the kind "${kind}".${hint}`);
}
