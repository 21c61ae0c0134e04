import { z } from "zod";
import { HandraiseError } from "../../base/errors.js";
import type { PushChannel } from "../../channels/push/push-channel.js";
import type { ServerContext } from "../http/context.js";
import { type ApiRoute, PEOPLE, route } from "../http/route.js";

const endpoint = z.string().max(2000);
const key = z.string().max(200);

function pushChannelOf({ parts }: ServerContext): PushChannel | undefined {
  return [...parts.registry.local.values()].find(
    (channel): channel is PushChannel => channel.type === "push" && "subscribe" in channel,
  );
}

export const pushRoutes: ApiRoute[] = [
  route({
    name: "getPush",
    method: "get",
    path: "/v1/push",
    summary: "Get the key for Web Push, which is null without a push channel, and the caller's devices",
    roles: PEOPLE,
    returns: z.object({
      publicKey: z.string().nullable(),
      devices: z.array(z.object({ endpoint, shared: z.boolean() })),
    }),
    async handle(call) {
      const channel = pushChannelOf(call);
      const devices = (await channel?.devices(call.caller.id, call.caller.tenant)) ?? [];
      return {
        publicKey: channel?.publicKey ?? null,
        devices: devices.map((one) => ({ endpoint: one.endpoint, shared: one.shared === true })),
      };
    },
  }),
  route({
    name: "subscribeToPush",
    method: "post",
    path: "/v1/push/subscribe",
    summary: "Send the caller's questions to a browser. With `shared`, also those that anyone may answer",
    roles: PEOPLE,
    body: z.strictObject({
      endpoint,
      keys: z.strictObject({ p256dh: key, auth: key }),
      shared: z.boolean().optional(),
    }),
    async handle(call) {
      const channel = pushChannelOf(call);
      if (!channel) throw new HandraiseError("unsupported", "This server has no push channel. An admin can add one.");
      await channel.subscribe(call.caller.id, call.body, call.caller.tenant);
    },
  }),
  route({
    name: "unsubscribeFromPush",
    method: "post",
    path: "/v1/push/unsubscribe",
    summary: "Stop sending to one of the caller's browsers",
    roles: PEOPLE,
    body: z.strictObject({ endpoint }),
    handle: async (call) => pushChannelOf(call)?.unsubscribe(call.caller.id, call.body.endpoint, call.caller.tenant),
  }),
];
