import { scriptedModel } from "handraise/testing";

/** Stands in for a language model. It understands tickets such as "c1 wants 30 back", and nothing else. */
export const standIn = scriptedModel(({ messages }) => {
  const { role, text } = messages.at(-1);
  if (role === "tool") {
    const paid = /"paid":\s*([\d.]+)/.exec(text)?.[1];
    return paid ? `We have refunded ${paid}.` : `We cannot refund this. I was told: ${text}`;
  }
  const [, customer, amount] = /(\S+) wants (\d+(?:\.\d+)?) back/.exec(text) ?? [];
  if (!customer) return 'I am a stand-in, and only understand tickets such as "c1 wants 30 back".';
  return { calls: [{ name: "refund", args: { customer, amount: Number(amount) } }] };
});
