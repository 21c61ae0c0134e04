import { HandraiseError } from "../../base/errors.js";
import type { Channel, ChannelHost } from "../../delivery/channel.js";

/** A built-in channel, which belongs to one open hub at a time. */
export abstract class HostedChannel {
  readonly name: string;
  private attached: ChannelHost | undefined;

  constructor(
    readonly type: string,
    name: string | undefined,
    readonly tenants?: Channel["tenants"],
  ) {
    this.name = name ?? type;
  }

  attach(host: ChannelHost): void {
    if (this.attached && !this.attached.closed.aborted)
      throw new HandraiseError("invalid_config", `The channel "${this.name}" is in use. Make one for each hub.`);
    this.attached = host;
  }

  protected get host(): ChannelHost {
    if (this.attached) return this.attached;
    throw new HandraiseError(
      "invalid_config",
      `Pass the channel "${this.name}" to open({ channels }) before using it.`,
    );
  }
}
