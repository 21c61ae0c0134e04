import type { HubApi } from "../../hub/types.js";
import type { Question } from "../../questions/types.js";
import { digestOf } from "../asking.js";
import { callQuestion, isApproved } from "../call-question.js";
import type { GatewaySettings } from "./options.js";
import { type Fields, fieldsOf } from "./protocol.js";
import { editSchemaOf, hasStrayCommand } from "./tools.js";

/** A hub, a client, or a server's view of one caller's questions. */
export interface GatewayHub extends Pick<HubApi, "ask" | "waitFor" | "withdraw"> {
  readonly questions: Pick<HubApi["questions"], "get" | "list" | "spend" | "report">;
  /** Default `gateway:`. */
  readonly keyPrefix?: string;
}

export interface Call {
  name: string;
  args: Fields;
  /** Its definition. */
  tool: Fields;
}

/** The recorded result of a call that its own client cancelled, who therefore need not be told. */
export const CANCELLED = "The client cancelled the call.";
const AFTER_UNKNOWN = " The same call was cut off earlier, and may have taken effect.";
const MOST_REMEMBERED = 1000;

/**
 * Finds or asks the question for a call. The questions about one exact call have the keys STEM:0, STEM:1 and so on,
 * so any process finds the newest, and two that ask the next one at once get the same.
 */
export class Approvals {
  /** The questions whose call this process is making. */
  readonly running = new Set<string>();
  /** The calls of unknown outcome that the client has been told of. */
  readonly told = new Set<string>();
  private readonly newest = new Map<string, number>();
  private readonly prefix: string;

  constructor(
    private readonly hub: GatewayHub,
    private readonly settings: GatewaySettings,
  ) {
    this.prefix = `${hub.keyPrefix ?? "gateway:"}${settings.name}:`;
  }

  isOurs({ key }: Question): boolean {
    return key?.startsWith(this.prefix) === true;
  }

  /** Not masked once it is settled. */
  async questionFor({ name, args, tool }: Call): Promise<Question> {
    const { name: source, trusted = false, ask = {} } = this.settings;
    const stem = `${this.prefix}${digestOf([name, args, tool, trusted, ask])}:`;
    const { index, question: last } = await this.findNewest(stem);
    if (last && this.stands(last)) return last.status === "open" ? last : this.hub.waitFor(last.id);
    const isUnknown = last?.execution?.status === "unknown";
    const readOnly = trusted && fieldsOf(tool.annotations).readOnlyHint === true;
    const message = `Run the tool "${name}" of ${source} with these arguments?${isUnknown ? AFTER_UNKNOWN : ""}`;
    const metadata = { ...ask.metadata, framework: "gateway", readOnly };
    const question = await this.hub.ask({
      ...ask,
      ...callQuestion({ source, tool: name, args, message, scope: digestOf(tool), metadata }),
      key: stem + (index + 1),
      deadline: ask.deadline ?? "1d",
      edit: await editSchemaOf(tool),
      needsPerson:
        (isUnknown && !readOnly && last?.execution?.result !== CANCELLED) || hasStrayCommand(tool, args) || undefined,
    });
    if (this.newest.size >= MOST_REMEMBERED) this.newest.clear();
    this.newest.set(stem, index + 1);
    return question;
  }

  /** Whether the same call, made again, belongs to this question. */
  private stands(question: Question): boolean {
    const { id, status, decision, execution, settledAt } = question;
    if (status === "open") return true;
    if (!isApproved(question)) {
      // The agent may have left before the refusal came, and must not be able to nag.
      const isRecent = Date.now() - Date.parse(settledAt ?? "") < this.settings.useWithin;
      return decision !== null && decision.source !== "rule" && isRecent;
    }
    if (isAutomatic(question) && this.running.has(id)) return false;
    if (execution?.status === "unknown") return execution.result !== CANCELLED && !this.told.has(id);
    return execution === undefined || execution.status === "running";
  }

  /** Doubles its step until a key is free and then halves it, since one call may have been made thousands of times. */
  private async findNewest(stem: string): Promise<{ index: number; question?: Question }> {
    const at = async (index: number): Promise<Question | undefined> =>
      (await this.hub.questions.list({ key: stem + index, status: "all" })).items[0];
    const known = this.newest.get(stem) ?? 0;
    let question = await at(known);
    if (!question) return { index: known - 1 };
    let [index, free] = [known, Infinity];
    for (let step = 1; index + 1 < free; step *= 2) {
      const next = free === Infinity ? index + step : Math.floor((index + free) / 2);
      const found = await at(next);
      if (found) [index, question] = [next, found];
      else free = next;
    }
    return { index, question };
  }
}

/** Nobody was asked, so a like call at the same time is a call of its own and not a retry. */
export function isAutomatic({ decision }: Question): boolean {
  return decision?.source === "rule" || decision?.source === "grant";
}
