import { HandraiseError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import type { Questions } from "../questions/questions.js";
import { dissentingVotes } from "../questions/quorum.js";
import { identitiesIn } from "./identities.js";
import { PeopleService, type RosterReader } from "./people.js";
import { FOLLOW_UP_TASK, followUp } from "./policies/follow-ups.js";
import { Pacing } from "./policies/pacing.js";
import { RELEASE_TASK, release } from "./policies/release.js";
import { RosterTable } from "./roster-table.js";
import { COVER_TASK, cover, reroute, whileOpen } from "./routing/cover.js";
import { Router, type Team } from "./routing/router.js";
import { checkRouting } from "./settings.js";
import { addAnswers, LiveHistory } from "./track-record.js";
import type { People, RoutingSettings } from "./types.js";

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

  seams.readAhead.push((tx) => roster.readAhead(tx));
  seams.directory = {
    identities: async (reader) => identitiesIn(await roster.read(reader)),
    prepare: (question) => router.prepare(question),
    assign: (tx, question, kept) => router.assign(tx, question, kept),
    async refill(tx, question) {
      const mayBeShort = dissentingVotes(question) > 0 || question.progress.alert !== undefined;
      if (mayBeShort && question.asked.to !== undefined) await reroute(tx, team, router, question);
    },
    identify: async (name) => identitiesIn(await roster.read()).requesterNamed(name),
    track(tx, change) {
      if (change.type === "settled") addAnswers(tx, change.question);
      return pacing.track(tx, change);
    },
    async checkKnown(reader, id) {
      const known = await roster.read(reader);
      if (known.has(id) || known.size === 0) return;
      const hint = didYouMean(id, known.keys()) || " Add them first, or name someone else.";
      throw new HandraiseError("invalid_input", `"${id}" is not on the roster.${hint}`);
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
