import { z } from "zod";
import { oneLine } from "../../base/printable.js";
import { stuckDeliveries, toDeliveryRecord } from "../../delivery/delivery-table.js";
import { unrouted } from "../../people/workload-table.js";
import { eachQuestion, sizesOf } from "../../questions/question-table.js";
import { toMaskedRecord } from "../../questions/stored-question.js";
import { countRuns } from "../../runs/run-table.js";
import { ADMINS, route } from "../http/route.js";
import { delivery } from "../schemas/records.js";

const MOST_LISTED = 50;
const about = z.object({ id: z.string(), message: z.string(), alert: z.string().nullable(), createdAt: z.string() });

export const attentionRoute = route({
  name: "getAttention",
  method: "get",
  path: "/v1/attention",
  summary: "List what needs an admin: up to 50 undelivered messages, and 50 questions that too few people have",
  roles: ADMINS,
  returns: z.object({
    undelivered: z.array(z.object({ delivery, question: z.union([about, z.null()]) })),
    unassigned: z.array(about),
    failedRuns: z.int(),
    isComplete: z.boolean().describe("False where a list has more than is shown."),
  }),
  async handle({ parts }) {
    const { store } = parts.foundation;
    await parts.lifecycle.expireOverdue();
    const [allStuck, allShort] = [await stuckDeliveries(store, MOST_LISTED + 1), await unrouted(store)];
    const [stuck, short] = [allStuck.slice(0, MOST_LISTED), allShort.slice(0, MOST_LISTED)];
    const ids = [...stuck, ...short].flatMap((row) => row.question_id ?? []);
    const described = new Map<string | null, z.infer<typeof about>>();
    for await (const question of eachQuestion(store, await sizesOf(store, ids))) {
      const { id, message, alert, createdAt } = toMaskedRecord(question);
      described.set(id, { id, message: oneLine(message, 200), alert: alert ?? null, createdAt });
    }
    return {
      undelivered: stuck.map((row) => ({
        delivery: toDeliveryRecord(row),
        question: described.get(row.question_id) ?? null,
      })),
      unassigned: short.flatMap((row) => described.get(row.question_id) ?? []),
      failedRuns: await countRuns(store, "failed"),
      isComplete: Math.max(allStuck.length, allShort.length) <= MOST_LISTED,
    };
  },
});
