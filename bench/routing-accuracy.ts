// How often ranking picks the right person: npx tsx bench/routing-accuracy.ts commits|quiz FILE.jsonl
// commits: lines of {opened, closed (Unix seconds), text, topic?, tags, people}, in the order opened.
// quiz: lines of {person, team, correct: {TOPIC: [1, 0, ...]}}.
import { readFileSync } from "node:fs";
import { open } from "../src/index.js";

const KNOWN_PER_TOPIC = 4;

interface Change {
  opened: number;
  closed: number;
  text: string;
  topic?: string;
  tags: string[];
  people: string[];
}

interface Sitter {
  person: string;
  team: number;
  correct: Record<string, number[]>;
}

function percent(hits: readonly boolean[]): string {
  return `${((100 * hits.filter(Boolean).length) / hits.length).toFixed(1)}%`;
}

/** Each change of the later half is ranked for as it opens, knowing only those that had closed by then. */
async function replayCommits(changes: readonly Change[]): Promise<string> {
  const hub = await open({ store: ":memory:" });
  const scored = changes.slice(Math.ceil(changes.length / 2));
  const moments = [
    ...scored.map((change) => ({ time: change.opened, change, isOpening: true })),
    ...changes.map((change) => ({ time: change.closed, change, isOpening: false })),
  ].sort((a, b) => a.time - b.time);
  const among = { 1: [] as boolean[], 5: [] as boolean[] };
  for (const { time, change, isOpening } of moments) {
    const work = { message: change.text, topic: change.topic, tags: change.tags, at: new Date(time * 1000) };
    if (isOpening) {
      const ranking = await hub.people.rank(work);
      for (const top of [1, 5] as const)
        among[top].push(ranking.slice(0, top).some(({ person }) => change.people.includes(person)));
      continue;
    }
    for (const person of change.people) {
      if (!(await hub.people.find(person))) await hub.people.put({ id: person });
      await hub.people.record({ ...work, person, correct: true });
    }
  }
  await hub.close();
  return `${scored.length} changes: first ${percent(among[1])}, among the first five ${percent(among[5])}`;
}

/** Everyone's results on a run of items from `first` on are known. Each other item goes to one person. */
async function sitQuiz(team: readonly Sitter[], first: number): Promise<boolean[]> {
  const hub = await open({ store: ":memory:" });
  await hub.people.import(JSON.stringify(team.map(({ person }) => ({ id: person }))));
  const topics = Object.entries(team[0]?.correct ?? {});
  const items = topics[0]?.[1].length ?? 0;
  const hits: boolean[] = [];
  for (let turn = 0; turn < items; turn++) {
    for (const [topic] of topics) {
      const chosen = turn < KNOWN_PER_TOPIC ? undefined : (await hub.people.rank({ topic }))[0]?.person;
      const answers = team
        .filter(({ person }) => chosen === undefined || person === chosen)
        .map(({ person, correct }) => ({ person, topic, correct: correct[topic]?.[(first + turn) % items] === 1 }));
      await hub.people.record(answers);
      if (chosen !== undefined) hits.push(...answers.map(({ correct }) => correct));
    }
  }
  await hub.close();
  return hits;
}

async function replayQuiz(sitters: readonly Sitter[]): Promise<string> {
  const items = Object.values(sitters[0]?.correct ?? {})[0]?.length ?? 0;
  const hits: boolean[] = [];
  for (const number of new Set(sitters.map(({ team }) => team))) {
    const team = sitters.filter((sitter) => sitter.team === number);
    for (let first = 0; first < items; first++) hits.push(...(await sitQuiz(team, first)));
  }
  return `${hits.length} questions: answered right ${percent(hits)}`;
}

const [measure, file] = process.argv.slice(2);
if (!file || (measure !== "commits" && measure !== "quiz")) {
  console.error("Usage: npx tsx bench/routing-accuracy.ts commits|quiz FILE.jsonl");
  process.exit(2);
}
const rows = readFileSync(file, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
console.log(await (measure === "commits" ? replayCommits(rows) : replayQuiz(rows)));
