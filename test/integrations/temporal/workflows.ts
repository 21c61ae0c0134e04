import { CancellationScope, isCancellation } from "@temporalio/workflow";
import { askHuman } from "../../../src/integrations/temporal/workflow.js";

export const ask = askHuman;

export function askTwiceAtOnce(question) {
  return Promise.all([askHuman(question), askHuman(question)]);
}

export async function askTwiceInTurn(question) {
  return [await askHuman(question), await askHuman(question)];
}

export function askBriefly(question) {
  return CancellationScope.withTimeout(200, () => askHuman(question)).catch((error) => ({
    gaveUp: isCancellation(error),
  }));
}

export function askWithSchemaObject(question) {
  return askHuman({ ...question, form: { "~standard": { validate: () => ({}) } } });
}

export function askAboutCollections(question) {
  return askHuman({ ...question, content: { fees: new Map([["a", 2n ** 63n]]), ids: new Set([1]), cap: Infinity } });
}
