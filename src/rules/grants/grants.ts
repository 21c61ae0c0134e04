import { isoTime } from "../../base/clock.js";
import { HandraiseError } from "../../base/errors.js";
import { checkName, refuseUnknownKeys } from "../../base/options.js";
import type { Directory } from "../../questions/directory.js";
import type { Foundation } from "../../store/foundation.js";
import { type Page, type PageRequest, pageSize, positionOf, toPage } from "../../store/paging.js";
import { actorOf } from "../actor.js";
import type { AutomaticDecision, Grant, GrantFilter, GrantsApi, OversightApi } from "../types.js";
import { endGrant, type GrantRow, type GrantTerms, grantsBefore, loadGrant } from "./grant-table.js";

const CODE = "invalid_input";

/** `hub.grants` */
export class Grants implements GrantsApi {
  readonly #foundation: Foundation;
  readonly #directory: Directory;
  readonly #oversight: OversightApi;

  constructor(foundation: Foundation, directory: Directory, oversight: OversightApi) {
    this.#foundation = foundation;
    this.#directory = directory;
    this.#oversight = oversight;
  }

  async list(filter: GrantFilter = {}): Promise<Page<Grant>> {
    refuseUnknownKeys(filter, ["status", "by", "kind", "limit", "cursor"], "The filter", CODE);
    const { store, clock } = this.#foundation;
    const { status = "active", kind } = filter;
    if (status !== "active" && status !== "all") throw new HandraiseError(CODE, "status must be active or all.");
    const [now, size] = [clock.now(), pageSize(filter.limit)];
    const match = {
      person: (await actorOf(filter.by, this.#directory, store)) ?? undefined,
      kind: kind === undefined ? undefined : checkName(kind, "kind", CODE),
      now: status === "active" ? now : undefined,
      num: positionOf(filter.cursor),
    };
    const { items, next } = toPage(await grantsBefore(store, match, size + 1), size, ({ num }) => [num]);
    return { items: items.map((row) => toGrant(row, now)), next };
  }

  /** With `granter`, another person's grant is not found. */
  async get(id: string, granter?: string): Promise<Grant> {
    const { store, clock } = this.#foundation;
    return toGrant(await loadGrant(store, id, granter), clock.now());
  }

  async decisions(id: string, page: PageRequest = {}): Promise<Page<AutomaticDecision>> {
    refuseUnknownKeys(page, ["limit", "cursor"], "The page", CODE);
    return this.#oversight.list({ ...page, grant: (await this.get(id)).id });
  }

  async revoke(idOrPrefix: string, options: { by?: string } = {}): Promise<Grant> {
    refuseUnknownKeys(options, ["by"], "The options", CODE);
    const { store, clock, audit } = this.#foundation;
    const actor = await actorOf(options.by, this.#directory, store);
    const { id, questionId } = await this.get(idOrPrefix);
    await store.transaction(async (tx) => {
      if ((await endGrant(tx, id, clock.now(), actor)) === 0) return;
      audit.append(tx, { type: "grant.revoked", questionId, actor, data: { grant: id } });
    });
    return this.get(id);
  }
}

function toGrant(row: GrantRow, now: number): Grant {
  const { id, uses, used, revoked_at, expires_at } = row;
  const { description, same, atMost }: GrantTerms = JSON.parse(row.terms);
  const isUsedUp = uses !== null && used >= uses;
  return {
    id,
    status: revoked_at !== null ? "revoked" : isUsedUp ? "used" : expires_at <= now ? "expired" : "active",
    by: row.person,
    kind: row.kind || null,
    asker: row.asker || null,
    questionId: row.question_id,
    description,
    same,
    atMost,
    uses,
    used,
    createdAt: isoTime(row.created_at),
    expiresAt: isoTime(expires_at),
    revokedAt: revoked_at === null ? null : isoTime(revoked_at),
    revokedBy: row.revoked_by,
  };
}
