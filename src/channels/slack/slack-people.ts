import { HandraiseError } from "../../base/errors.js";
import type { ChannelHost, Recipient } from "../../delivery/channel.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import { type SlackApi, slackSaid } from "./slack-api.js";

/** A person's Slack user: their `slack` contact, or else the member who has their email address. */
export async function userOf(api: SlackApi, person: string, recipient: Recipient | null): Promise<string> {
  const { slack, email } = recipient?.contacts ?? {};
  if (slack) return slack.trim().toUpperCase();
  const found = email
    ? await api.call((client) => client.users.lookupByEmail({ email })).catch(unless("users_not_found"))
    : undefined;
  if (found?.user?.id) return found.user.id;
  throw deliveryError(`${person} has no Slack user. Give them a slack contact.`, { unreachable: true });
}

/** The person that a Slack user is, in this question's tenant. Nobody answers from Slack without being on the roster. */
export async function personOf(
  api: SlackApi,
  host: ChannelHost,
  user: string,
  questionId: string,
): Promise<string | undefined> {
  const known = await host.findPerson("slack", user, { questionId });
  if (known) return known.id;
  const found = await api
    .call((client) => client.users.info({ user }))
    .catch(unless("missing_scope", "user_not_found"));
  const member = found?.user;
  // An address is trusted only if Slack has confirmed it, for a member of the app's own workspace.
  if (!member?.profile?.email || member.is_stranger || member.is_bot || !member.is_email_confirmed) return undefined;
  const { team_id, enterprise_id } = await api.call((client) => client.auth.test());
  // On Enterprise Grid, `team_id` names only one of a member's workspaces. An app of the whole organisation has none.
  const ours = [team_id, team_id === enterprise_id || !team_id ? enterprise_id : undefined].filter(Boolean);
  const { teams = [], enterprise_id: organisation } = member.enterprise_user ?? {};
  if (![member.team_id, ...teams, organisation].some((id) => ours.includes(id))) return undefined;
  const person = await host.findPerson("email", member.profile.email, { questionId });
  return person && !person.contacts.slack ? person.id : undefined;
}

/** As `personOf`, but someone who is not on the roster is refused, on record. */
export async function identify(api: SlackApi, host: ChannelHost, user: string, questionId: string): Promise<string> {
  const person = await personOf(api, host, user, questionId);
  if (person !== undefined) return person;
  const reason = `The Slack user ${user} is not on the roster, so this did not count. Ask an admin to add you.`;
  await host.recordRefusal(questionId, `slack:${user}`, reason);
  throw new HandraiseError("forbidden", reason);
}

function unless(...codes: string[]): (error: unknown) => undefined {
  return (error: unknown): undefined => {
    if (codes.some((code) => slackSaid(error, code))) return undefined;
    throw error;
  };
}
