import { HandraiseError } from "../base/errors.js";
import type { Logger } from "../base/logger.js";
import type { HubParts } from "../hub/parts.js";
import type { GatewayHub } from "../integrations/gateway/approvals.js";
import type { HttpGateway } from "../integrations/gateway/http-gateway.js";
import { checkUpstream, type GatewaySettings, type UpstreamOptions } from "../integrations/gateway/options.js";
import { SERVED_KEY_PREFIX } from "../questions/questions.js";
import { toRecord } from "../questions/stored-question.js";

/** The MCP servers that a server offers behind the gate. Nothing is loaded or started until a caller comes. */
export class Upstreams {
  private readonly settings: ReadonlyMap<string, GatewaySettings>;
  private readonly gateways = new Map<string, Promise<HttpGateway>>();

  constructor(
    options: Readonly<Record<string, UpstreamOptions>>,
    private readonly parts: HubParts,
    private readonly log: Logger,
  ) {
    this.settings = new Map(Object.entries(options).map(([name, one]) => [name, checkUpstream(name, one)]));
  }

  gatewayFor(name: string, caller: string): Promise<HttpGateway> {
    const settings = this.settings.get(name);
    if (!settings) throw new HandraiseError("not_found", "This server offers no MCP server of that name.");
    const key = `${name} ${caller}`;
    const gateway = this.gateways.get(key) ?? this.open(settings, caller);
    this.gateways.set(key, gateway);
    return gateway;
  }

  async close(): Promise<void> {
    await Promise.all([...this.gateways.values()].map(async (gateway) => (await gateway).close()));
  }

  private async open(settings: GatewaySettings, caller: string): Promise<HttpGateway> {
    const { Gate } = await import("../integrations/gateway/gate.js");
    const { HttpGateway } = await import("../integrations/gateway/http-gateway.js");
    const warn = (message: string): void => this.log.warn({ upstream: settings.name, caller }, message);
    return new HttpGateway(new Gate(hubOf(this.parts, caller), settings), warn);
  }
}

/** The questions are the caller's, for rules and grants, but under keys that the caller cannot ask with. */
function hubOf({ lifecycle, questions, executions }: HubParts, owner: string): GatewayHub {
  return {
    keyPrefix: SERVED_KEY_PREFIX,
    ask: (async (question) => toRecord(await lifecycle.ask(question, { owner }))) as GatewayHub["ask"],
    waitFor: (id, limits) => questions.waitFor(id, limits),
    withdraw: (id, options) => questions.withdraw(id, { ...options, by: owner }),
    questions: {
      async get(id) {
        if ((await lifecycle.find(id))?.owner === owner) return questions.get(id);
        throw new HandraiseError("not_found", "There is no such question.");
      },
      list: (filter) => questions.list(filter, { owner }),
      spend: (id, options) => executions.spend(id, options, owner),
      report: (id, report) => executions.report(id, report),
    },
  };
}
