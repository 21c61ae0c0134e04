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
import type { Foundation } from "../store/foundation.js";
import { createRuntime, foundationOf, type Runtime } from "./runtime.js";
import { createServices, type Services } from "./services.js";
import { TenantCache } from "./tenant-cache.js";
import type { Hub, HubOptions } from "./types.js";

/** What stands behind one tenant's hub, for the server, the command line and operations. */
export interface HubParts extends Runtime, Services {
  readonly channels: ChannelService;
  /** The parts of the named tenants. */
  readonly tenants: TenantCache<HubParts>;
}

/** `Symbol.for`, because a server may be handed a hub from another copy of this package. */
export const PARTS: unique symbol = Symbol.for("handraise.hub-parts");

export function partsOf(hub: Hub): HubParts {
  const parts = (hub as Partial<Record<typeof PARTS, HubParts>>)?.[PARTS];
  if (!parts) throw new HandraiseError("invalid_input", "That is not a hub. Pass what `await open()` gives.");
  return parts;
}

/** Builds the default tenant's parts and registers the jobs. Nothing runs until the jobs and the engine are started. */
export async function assemble(store: Store, options: HubOptions): Promise<HubParts> {
  const runtime = createRuntime(store, options, addFlow);
  const { foundation, registry, inProcessRetries, programs } = runtime;
  const { jobs } = foundation;
  const tenants = new TenantCache((tenant): HubParts => build(foundationOf(runtime, tenant), parts.channels));
  const parts = build(foundation);

  for (const task of Object.keys(parts.jobHandlers))
    jobs.handle<never>(task, async (payload, tenant) => ofTenant(tenant).jobHandlers[task]?.(payload));
  const publicUrl = options.publicUrl === undefined ? null : checkPublicUrl(options.publicUrl);
  for (const given of options.channels ?? []) {
    const channel = await toChannel(given, registry.local);
    addChannel(channel);
    channel.attach?.(new Host(channel.name, publicUrl, foundation, ofTenant));
  }
  for (const flow of options.flows ?? []) programs.add(programOf(flow));
  return parts;

  function build(own: Foundation, listening?: ChannelService): HubParts {
    const services = createServices(own, runtime, options);
    const { questions, people, outbox, dispatcher } = services;
    const channels = new ChannelService(own, questions, people, registry, outbox, dispatcher, listening);
    return { ...runtime, ...services, channels, tenants };
  }

  function ofTenant(tenant: string | undefined): HubParts {
    return tenant ? tenants.get(tenant) : parts;
  }

  /** Also called later, whenever the hub starts or loads a flow that it did not have. */
  function addFlow(name: string, program?: Program): void {
    for (const channel of program?.channels ?? []) addChannel(channel);
    jobs.handle<string>(runTask(name), (id, tenant) => ofTenant(tenant).engine.runJob(id));
  }

  function addChannel(channel: AnyChannel): void {
    registry.add(channel);
    jobs.handle<string>(taskOf(channel.name), (id, tenant) => {
      const own = ofTenant(tenant);
      const send = (): Promise<NextAttempt> => own.dispatcher.attempt(channel, id);
      return inProcessRetries?.attempt(own.foundation.store, channel.name, id, send) ?? send();
    });
  }
}
