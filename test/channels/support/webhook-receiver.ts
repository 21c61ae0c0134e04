import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { listen } from "./http.js";

export const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;

/** Keeps every request, and accepts those that the reference library verifies. */
export async function webhookReceiver() {
  const secret = newSecret();
  const requests: Array<{ path: string; headers: Record<string, string>; body: string }> = [];
  const events: Array<{ type: string; timestamp: string; data: Record<string, unknown> }> = [];
  const state: { respond?: () => Response | Promise<Response> } = {};
  const { url, server } = await listen(async (request) => {
    const seen = {
      path: new URL(request.url).pathname,
      headers: Object.fromEntries(request.headers),
      body: await request.text(),
    };
    requests.push(seen);
    if (state.respond) return state.respond();
    events.push(new Webhook(secret).verify(seen.body, seen.headers) as (typeof events)[number]);
    return new Response(null, { status: 204 });
  });
  const settings = { type: "webhook" as const, url: `${url}/hook/private-path`, secret };
  return Object.assign(state, { url, server, secret, settings, requests, events });
}
