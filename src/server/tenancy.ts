import { type HubParts, partsOf } from "../hub/parts.js";
import { TenantCache } from "../hub/tenant-cache.js";
import type { Hub } from "../hub/types.js";
import { Credentials } from "./access/credentials.js";
import { Sessions } from "./chatdev/sessions.js";
import { EventWatch } from "./events/event-watch.js";
import { Feed } from "./events/feed.js";

/** All that a route has of the store. It is the caller's tenant's, so no route can reach another's. */
export interface TenantContext {
  readonly hub: Hub;
  readonly parts: HubParts;
  readonly credentials: Credentials;
  readonly feed: Feed;
  readonly sessions: Sessions;
}

/** The tenants that a server serves: all of them, or only its hub's where that is a named tenant's. */
export class Tenancy {
  /** The tenant of the server's hub, of its admin token, and of a caller for whom `authenticate` names none. */
  readonly home: TenantContext;
  private readonly homeName: string | undefined;
  private readonly others: TenantCache<TenantContext>;

  constructor(hub: Hub, closing: AbortSignal) {
    const { store } = partsOf(hub).foundation;
    const watch = new EventWatch(store);
    this.home = contextOf(hub, watch);
    this.homeName = store.tenant;
    this.others = new TenantCache((name) => contextOf(hub.tenant(name), watch));
    closing.addEventListener("abort", () => this.others.clear());
  }

  /** Throws `forbidden` for a tenant that this server does not serve. */
  of(tenant: string | undefined): TenantContext {
    return tenant === undefined || tenant === this.homeName ? this.home : this.others.get(tenant);
  }
}

function contextOf(hub: Hub, watch: EventWatch): TenantContext {
  const parts = partsOf(hub);
  const { foundation, questions } = parts;
  const credentials = new Credentials(foundation, questions);
  return { hub, parts, credentials, feed: new Feed(foundation, watch), sessions: new Sessions(foundation) };
}
