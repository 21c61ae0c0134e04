import { HandraiseError } from "../base/errors.js";
import { ChannelService } from "../channels/channel-service.js";
import { Host } from "../channels/host.js";
import { checkPublicUrl, toChannel } from "../channels/options.js";
import type { AnyChannel } from "../delivery/channel.js";
import { taskOf } from "../delivery/delivery-table.js";
import type { NextAttempt } from "../delivery/dispatcher.js";
import { programOf } from "../flows/flow.js";
import { runTask } from "../runs/engine.js";
import type { Program } from "../runs/program.js";
import type { Store } from "../store/contract.js";
import { createRuntime, type Runtime } from "./runtime.js";
import { createServices, type Services } from "./services.js";
import type { Hub, HubOptions } from "./types.js";

/** What stands behind a hub's public interface, for the server, the command line and operations. */
export interface HubParts extends Runtime, Services {
  readonly channels: ChannelService;
}

/** `Symbol.for`, because a server may be handed a hub from another copy of this package. */
export const PARTS: unique symbol = Symbol.for("handraise.hub-parts");

export function partsOf(hub: Hub): HubParts {
  const parts = (hub as Partial<Record<typeof PARTS, HubParts>>)?.[PARTS];
  if (!parts) throw new HandraiseError("invalid_input", "That is not a hub. Pass what `await open()` gives.");
  return parts;
}

/** Builds the parts and registers their jobs. Nothing runs until the jobs and the engine are started. */
export async function assemble(store: Store, options: HubOptions): Promise<HubParts> {
  const runtime: Runtime = createRuntime(store, options, { services: () => services.forRuns, onFlow: addFlow });
  const { foundation, registry, inProcessRetries, programs, engine } = runtime;
  const { jobs } = foundation;
  const services = createServices(foundation, runtime, options);
  const { questions, outbox, dispatcher } = services;
  const channels = new ChannelService(foundation, questions, registry, outbox, dispatcher);

  for (const [task, handler] of Object.entries(services.jobHandlers)) jobs.handle(task, handler);
  const publicUrl = options.publicUrl === undefined ? null : checkPublicUrl(options.publicUrl);
  for (const given of options.channels ?? []) {
    const channel = await toChannel(given, registry.local);
    addChannel(channel);
    channel.attach?.(new Host(channel.name, publicUrl, foundation, services));
  }
  for (const flow of options.flows ?? []) programs.add(programOf(flow));
  return { ...runtime, ...services, channels };

  /** Also called later, whenever the hub starts or loads a flow that it did not have. */
  function addFlow(name: string, program?: Program): void {
    for (const channel of program?.channels ?? []) addChannel(channel);
    jobs.handle<string>(runTask(name), (id) => engine.runJob(id));
  }

  function addChannel(channel: AnyChannel): void {
    registry.add(channel);
    jobs.handle<string>(taskOf(channel.name), (id) => {
      const send = (): Promise<NextAttempt> => dispatcher.attempt(channel, id);
      return inProcessRetries?.attempt(channel.name, id, send) ?? send();
    });
  }
}
