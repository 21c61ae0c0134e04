import { chatChannel } from "./chat-channel.mjs";

export const lacks = ["choices", "notifications", "checks"];

/** The channel, and a chat service that keeps its messages in a list. */
export function startChat() {
  const sent = [];
  let isDown = false;
  let count = 0;
  let listener;
  let lastReply;
  const chat = {
    async send(address, text) {
      if (isDown) throw new Error("The chat service is down.");
      sent.push({ id: ++count, address, text });
      return count;
    },
    onReply(given) {
      listener = given;
    },
  };
  const received = (message) => ({
    text: message.text,
    async reply({ by, text }) {
      lastReply = { id: `reply-${++count}`, from: `@${by}`, inReplyTo: message.id, text };
      await listener(lastReply);
    },
  });
  return {
    channel: chatChannel(chat),
    contacts: (person) => ({ chat: `@${person}` }),
    messages: (person) => sent.filter(({ address }) => address === `@${person}`).map(received),
    repeat: () => listener(lastReply),
    setDown(down) {
      isDown = down;
    },
  };
}
