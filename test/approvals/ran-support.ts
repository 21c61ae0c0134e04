import { scriptedModel } from "../../src/testing/index.js";

/** A model that calls `refund` once, with exactly this text as its arguments, and then says "Done". */
export function modelWriting(text: string) {
  const model = scriptedModel([{ calls: [{ name: "refund", args: {} }] }, "Done"]);
  const doGenerate = async (options) => {
    const result = await model.doGenerate(options);
    return { ...result, content: result.content.map((part) => ("input" in part ? { ...part, input: text } : part)) };
  };
  return { ...model, doGenerate };
}
