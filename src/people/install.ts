import { didYouMean } from "../base/suggest.js";
import type { Questions } from "../questions/questions.js";
import { dissentingVotes } from "../questions/quorum.js";
import { PeopleService, type RosterReader } from "./people.js";
import { FOLLOW_UP_TASK, followUp } from "./policies/follow-ups.js";
import { Pacing } from "./policies/pacing.js";
import { RELEASE_TASK, release } from "./policies/release.js";
import { identify } from "./roster.js";
import { isDeactivated, RosterTable, readActiveAhead } from "./roster-table.js";
import { COVER_TASK, cover, reroute, whileOpen } from "./routing/cover.js";
import { Router, type Team } from "./routing/router.js";
import { checkRouting } from "./settings.js";
import { addAnswers, LiveHistory } from "./track-record.js";
import type { People, RoutingSettings } from "./types.js";

declare module "../runs/step-services.js" {
  interface StepServices {
    readonly people: People;
  }
}

export function installPeople(
  questions: Questions,
  routing: RoutingSettings | undefined,
  readRoster: RosterReader,
): People {
  const { foundation, seams } = questions.lifecycle;
  const roster = new RosterTable(foundation.store);
  const team: Team = { questions, roster, history: new LiveHistory(), settings: checkRouting(routing) };
  const router = new Router(team);
  const pacing = new Pacing(team);
  const people = new PeopleService(team, router, readRoster);

  seams.readAhead.push((tx, _question, by) => readActiveAhead(tx, by));
  seams.directory = {
    prepare: (question) => router.prepare(question),
    assign: (tx, question, kept) => router.assign(tx, question, kept),
    async refill(tx, question) {
      const mayBeShort = dissentingVotes(question) > 0 || question.progress.alert !== undefined;
      if (mayBeShort && question.asked.to !== undefined) await reroute(tx, team, router, question);
    },
    identify: async (name) => identify(await roster.read(), name),
    track(tx, change) {
      if (change.type === "settled") addAnswers(tx, change.question);
      return pacing.track(tx, change);
    },
    bar: async (reader, id) => ((await isDeactivated(reader, id)) ? deactivated(id) : undefined),
    async refuseAsAssignee(tx, id) {
      const known = await roster.read(tx);
      if (known.get(id)?.active === false) return deactivated(id);
      if (known.has(id) || known.size === 0) return undefined;
      return `"${id}" is not on the roster.${didYouMean(id, known.keys()) || " Add them first, or name someone else."}`;
    },
  };
  questions.outbox.contacts = {
    find: async (reader, id) => structuredClone((await roster.read(reader)).get(id) ?? null),
    findByContact: (type, address) => people.findByContact(type, address),
  };
  const handle = (task: string, work: (id: string) => Promise<unknown>): void =>
    foundation.jobs.handle<string>(task, (id) => work(id).then(() => undefined));
  handle(RELEASE_TASK, (id) => release(team, id));
  handle(COVER_TASK, (id) => cover(team, router, id));
  handle(FOLLOW_UP_TASK, (id) => whileOpen(team, router, id, (tx, question) => followUp(tx, team, router, question)));
  return people;
}

function deactivated(id: string): string {
  return `${id} is deactivated, and cannot act on questions. An admin can bring them back.`;
}
