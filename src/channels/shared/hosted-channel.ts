import { HandraiseError } from "../../base/errors.js";
import type { ChannelHost } from "../../delivery/channel.js";
import type { Host } from "../host.js";

/** A built-in channel, which belongs to one open hub at a time. */
export abstract class HostedChannel {
  readonly name: string;
  private attached: Host | undefined;

  constructor(
    readonly type: string,
    name: string | undefined,
  ) {
    this.name = name ?? type;
  }

  attach(host: ChannelHost): void {
    if (this.attached && !this.attached.closed.aborted)
      throw new HandraiseError("invalid_config", `The channel "${this.name}" is in use. Make one for each hub.`);
    // By shape: a flow file may have imported another copy of this package.
    this.attached = host as Host;
  }

  protected get host(): Host {
    if (this.attached) return this.attached;
    throw new HandraiseError(
      "invalid_config",
      `Pass the channel "${this.name}" to open({ channels }) before using it.`,
    );
  }
}
