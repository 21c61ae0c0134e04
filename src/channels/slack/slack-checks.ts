import type { ChannelCheck } from "../../delivery/channel.js";
import type { SlackSettings } from "../settings.js";
import { runCheck } from "../shared/run-check.js";
import { SlackApi } from "./slack-api.js";

const NEEDED_SCOPES = ["chat:write", "im:write", "im:history"];

export async function checkSlack(settings: SlackSettings, api: SlackApi, requestUrl: string): Promise<ChannelCheck[]> {
  const { appToken, apiUrl, channel, signingSecret } = settings;
  const checks = [
    await runCheck(async () => {
      const { user, team, response_metadata } = await api.call((client) => client.auth.test());
      const missing = NEEDED_SCOPES.filter((scope) => response_metadata?.scopes?.includes(scope) === false);
      if (missing.length > 0) throw new Error(`The app lacks ${missing.join(", ")}. Add them, and install it again.`);
      return `The bot token works, as ${user} in ${team}.`;
    }),
  ];
  if (channel === undefined) {
    checks.push({ ok: true, message: "No channel is set, so Slack gets only the questions that are assigned." });
  } else if (checks[0]?.ok) {
    const membership = runCheck(async () => {
      const info = (await api.call((client) => client.conversations.info({ channel }))).channel;
      if (!info?.is_member) throw new Error(`The app is not in #${info?.name}. Invite it there.`);
      return `The app is in #${info.name}.`;
    });
    checks.push(await membership);
  }
  if (appToken) {
    const socket = runCheck(async () => {
      await new SlackApi(appToken, apiUrl).call((client) => client.apps.connections.open({}));
      return "The app token works. Answers are taken while `handraise serve` or `handraise worker` runs.";
    });
    checks.push(await socket);
  }
  if (signingSecret) checks.push({ ok: true, message: `The app's request URL has to be ${requestUrl}.` });
  return checks;
}
