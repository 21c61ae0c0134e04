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
