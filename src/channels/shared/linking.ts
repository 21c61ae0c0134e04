import { DAY_MS } from "../../base/duration.js";
import { isHandraiseError } from "../../base/errors.js";
import type { ChannelHost } from "../../delivery/channel.js";
import type { Shown } from "./responder.js";

const KEEP_TENANT_MS = 3650 * DAY_MS;
const HOW_TO_LINK = "Get a code on your account page in the inbox, or with `handraise people invite`.";

/** Links an account by a one-time code, and gives what to tell its owner. */
export async function linkByCode(host: ChannelHost, code: string, type: string, address: string): Promise<string> {
  try {
    const person = await host.linkPerson(code, type, address);
    if (!person) return `That code is wrong, used or expired. ${HOW_TO_LINK}`;
    const { id, tenant } = person;
    if (tenant)
      await host.memory.set(tenantKey(address), { value: tenant, keepMs: KEEP_TENANT_MS, person: id, tenant });
    return `This account is now linked to ${id}. Questions for them will come here.`;
  } catch (error) {
    if (!isHandraiseError(error, "invalid_input")) throw error;
    return "This account is linked to someone else. An admin has to remove that contact first.";
  }
}

/**
 * What to tell someone who has written to the bot about no question. Each tenant has its own roster, so they are looked
 * for in that of the `latest` question that they were sent, and in the one that gave them a code.
 */
export async function greet(host: ChannelHost, type: string, address: string, latest?: Shown): Promise<string> {
  const tenant = (await host.memory.find<string>(tenantKey(address)))?.value;
  const found = [{ questionId: latest?.questionId }, { tenant }].map((among) => host.findPerson(type, address, among));
  const person = (await Promise.all(found)).find(Boolean);
  return person
    ? `This account is linked to ${person.id}. To answer a question, use its buttons or reply to its message.`
    : `No question has come to this account (${address}). Is it linked? ${HOW_TO_LINK}`;
}

function tenantKey(address: string): string {
  return `tenant-of:${address}`;
}

export const NOT_AN_ANSWER = "That did not answer anything. Use a question's buttons, or reply to its own message.";
export const EDIT_IS_NO_ANSWER = "An edited message answers nothing. Write a new one.";
