import { slackStandIn } from "./slack-stand-in.js";
import { openTeam } from "./team.js";

export async function openSlackTeam(transport: "socket" | "http" = "http", more: object[] = [], settings: object = {}) {
  const slack = await slackStandIn(transport);
  const team = await openTeam({ channels: [{ ...slack.settings, ...settings }, ...more] });
  slack.requestUrl = `${team.url}/channels/slack/events`;
  if (transport === "socket") await team.hub.channels.start();
  return { slack, ...team };
}
