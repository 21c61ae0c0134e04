import { isHandraiseError } from "../../base/errors.js";
import type { ChannelHost } from "../../delivery/channel.js";

const HOW_TO_LINK = "Get a code on your account page in the inbox, or with `handraise people link`.";

/** Links an account by a one-time code, and gives what to tell its owner. */
export async function linkByCode(host: ChannelHost, code: string, type: string, address: string): Promise<string> {
  try {
    const person = await host.linkPerson(code, type, address);
    if (!person) return `That code is wrong, used or expired. ${HOW_TO_LINK}`;
    return `This account is now linked to ${person.id}. Questions for them will come here.`;
  } catch (error) {
    if (!isHandraiseError(error, "invalid_input")) throw error;
    return "This account is linked to someone else. An admin has to remove that contact first.";
  }
}

/** What to tell someone who has written to the bot about no question. */
export async function greet(host: ChannelHost, type: string, address: string): Promise<string> {
  const person = await host.findPerson(type, address);
  return person
    ? `This account is linked to ${person.id}. To answer a question, use its buttons or reply to its message.`
    : `No question has come to this account (${address}). Is it linked? ${HOW_TO_LINK}`;
}

export const NOT_AN_ANSWER = "That did not answer anything. Use a question's buttons, or reply to its own message.";
export const EDIT_IS_NO_ANSWER = "An edited message answers nothing. Write a new one.";
