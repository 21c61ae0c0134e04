import { HandraiseError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import type { FindRecipient } from "../delivery/sender.js";
import type { Directory } from "../questions/directory.js";
import { dissentingVotes } from "../questions/quorum.js";
import { identitiesIn } from "./identities.js";
import type { RosterTable } from "./roster-table.js";
import { describeAudience } from "./routing/audience.js";
import type { Router } from "./routing/router.js";

/** The roster and the router, as questions use them. */
export function directoryOf(roster: RosterTable, router: Router): Directory {
  return {
    identities: async (reader) => identitiesIn(await roster.read(reader)),
    describe: async (to) => describeAudience(to, await roster.read()),
    prepare: (question) => router.prepare(question),
    assign: (tx, question, kept) => router.assign(tx, question, kept),
    async refill(tx, question) {
      const mayBeShort = dissentingVotes(question) > 0 || question.progress.alert !== undefined;
      const result = mayBeShort && question.asked.to !== undefined ? await router.reconsider(tx, question) : undefined;
      return result?.isChanged ? result.assignments : undefined;
    },
    identify: async (name) => identitiesIn(await roster.read()).requesterNamed(name),
    async checkKnown(reader, id) {
      const known = await roster.read(reader);
      if (known.has(id) || known.size === 0) return;
      const hint = didYouMean(id, known.keys()) || " Add them first, or name someone else.";
      throw new HandraiseError("invalid_input", `"${id}" is not on the roster.${hint}`);
    },
  };
}

export function recipientsIn(roster: RosterTable): FindRecipient {
  return async (reader, id) => (await roster.read(reader)).get(id) ?? null;
}
