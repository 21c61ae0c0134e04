import type { createRemoteJWKSet } from "jose";
import type { TeamsSettings } from "../settings.js";
import { callService, parsePayload, withoutEndSlash } from "../shared/call-service.js";
import { readBody, textResponse } from "../shared/http.js";
import type { Activity } from "./activity.js";
import { type Cloud, cloudOf } from "./clouds.js";

type Keys = ReturnType<typeof createRemoteJWKSet>;

const TEAMS = "msteams";
const CLOCK_SKEW_SECONDS = 300;
const KEEP_KEYS_MS = 3_600_000;
const MOST_BYTES = 1024 * 1024;
/** These say that Microsoft's keys could not be had, and nothing about the token. */
const KEY_FAULTS = ["ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID", "ERR_JOSE_GENERIC"];

/** Proves that a request comes from Teams, for this bot and this organisation. */
export class Verifier {
  private readonly cloud: Cloud;
  private readonly appId: string;
  private readonly tenantId: string;
  private keys: Keys | undefined;

  constructor(settings: TeamsSettings) {
    this.cloud = cloudOf(settings);
    this.appId = settings.appId.toLowerCase();
    this.tenantId = settings.tenantId.toLowerCase();
  }

  /** The activity, or the response that turns the request away. A stranger's body is never read. */
  async activityIn(request: Request): Promise<Activity | Response> {
    const token = await this.tokenIn(request);
    if (!token) return textResponse(401, "The token is not one that Microsoft gave for this bot.");
    const body = await readBody(request, MOST_BYTES);
    if (!body) return textResponse(413, "The activity is too large.");
    const activity = parsePayload<Activity>(body.toString());
    if (typeof activity?.id !== "string" || typeof activity.serviceUrl !== "string")
      return textResponse(400, "That is not an activity.");
    // The bot's own token goes to this address.
    if (comparable(activity.serviceUrl) !== comparable(token.serviceUrl))
      return textResponse(403, "The token is for another serviceUrl.");
    // Microsoft also signs for Web Chat and Direct Line, where the client says who it is.
    if (activity.channelId !== TEAMS || !token.endorsements.includes(TEAMS))
      return textResponse(403, "Only Teams is served here.");
    const tenant = activity.channelData?.tenant?.id ?? activity.conversation?.tenantId;
    if (tenant?.toLowerCase() !== this.tenantId) return textResponse(403, "The activity is from another organisation.");
    return activity as Activity;
  }

  /** Gives the number of keys that may sign for Teams. */
  async loadKeys(): Promise<number> {
    const keys = await this.keySet();
    await keys.reload();
    return keys.jwks()?.keys.filter((key) => endorsementsOf(key).includes(TEAMS)).length ?? 0;
  }

  private async tokenIn(request: Request): Promise<{ serviceUrl: string; endorsements: string[] } | undefined> {
    const [, jwt] = /^Bearer (\S+)$/i.exec(request.headers.get("authorization") ?? "") ?? [];
    if (!jwt) return undefined;
    const [{ jwtVerify, errors }, keys] = await Promise.all([import("jose"), this.keySet()]);
    try {
      const { payload, protectedHeader } = await jwtVerify(jwt, keys, {
        algorithms: ["RS256"],
        issuer: this.cloud.issuer,
        audience: this.appId,
        requiredClaims: ["exp", "serviceurl"],
        clockTolerance: CLOCK_SKEW_SECONDS,
      });
      const key = keys.jwks()?.keys.find(({ kid }) => kid === protectedHeader.kid);
      return { serviceUrl: String(payload.serviceurl), endorsements: endorsementsOf(key) };
    } catch (error) {
      if (error instanceof errors.JOSEError && !KEY_FAULTS.includes(error.code)) return undefined;
      throw error;
    }
  }

  private async keySet(): Promise<Keys> {
    if (this.keys) return this.keys;
    const { status, body } = await callService<{ jwks_uri: string }>("Microsoft's list of keys", this.cloud.openIdUrl);
    if (!body.jwks_uri) throw new Error(`Microsoft's list of keys could not be read (status ${status}).`);
    const { createRemoteJWKSet } = await import("jose");
    this.keys ??= createRemoteJWKSet(new URL(body.jwks_uri), { cacheMaxAge: KEEP_KEYS_MS });
    return this.keys;
  }
}

/** The channels for which Microsoft lets a key sign. */
function endorsementsOf(key: object | undefined): string[] {
  return (key as { endorsements?: string[] } | undefined)?.endorsements ?? [];
}

function comparable(url: string): string {
  return withoutEndSlash(url).toLowerCase();
}
