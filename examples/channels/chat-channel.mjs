import {
  briefing,
  conversationText,
  deliveryError,
  describeAnswer,
  describeSettlement,
  isRefusal,
} from "handraise/channels";

const A_YEAR = 365 * 24 * 3600 * 1000;

/** `chat.send(address, text)` gives the message's id, and `chat.onReply` hears of replies to it. */
export function chatChannel(chat) {
  let host;

  async function show(question, person, address, lead = "") {
    const { message, content, remarks, facts, version } = briefing(question, { person });
    const said = conversationText(remarks, (text) => text).text;
    const choices = `Reply with: ${question.outcomes.join(", ")}`;
    const parts = [lead, message, content?.text, said, ...facts.map(({ text }) => text), choices];
    const id = await chat.send(address, parts.filter(Boolean).join("\n"));
    await host.memory.set(`message:${id}`, { value: { questionId: question.id, version }, keepMs: A_YEAR });
  }

  async function receive({ id, from, inReplyTo, text }) {
    const shown = await host.memory.get(`message:${inReplyTo}`);
    if (!shown) return;
    const { questionId, version } = shown;
    const person = await host.findPerson("chat", from, { questionId });
    if (!person) return host.recordRefusal(questionId, `chat:${from}`, "They are not on the roster.");
    try {
      const result = await host.answerOnce(questionId, id, { by: person.id, text, version });
      if (!result.isRepeat) await chat.send(from, describeAnswer(result));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (error.code === "out_of_date") await show(error.details.question, person.id, from, error.message);
      else await chat.send(from, error.message);
    }
  }

  return {
    name: "chat",
    attach(given) {
      host = given;
      chat.onReply(receive);
    },
    async deliver({ question, person, recipient }) {
      const address = recipient?.contacts.chat;
      if (!address) throw deliveryError(`${person} has no chat address.`, { unreachable: true });
      await show(question, person, address);
      return { receipt: address };
    },
    async settled({ question, receipt }) {
      await chat.send(receipt, describeSettlement(question));
    },
  };
}
