// Follows a guide as its reader would, and throws at the first step that does not go as the guide says.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { pressInInbox } from "./inbox.mjs";
import { changeOf, commandsOf, stepsOf } from "./steps.mjs";
import { Transcript } from "./transcript.mjs";

const PATIENCE_MS = 60_000;
const USUAL_ADDRESS = "127.0.0.1:8000";
const STILL_WAITING = 3;

/**
 * Starts in `folder` with only `env`. `byHand` has a function for each thing that the reader does outside a terminal,
 * which gets all that has been printed. `afterCommand` hears of each command that has ended.
 */
export async function followGuide(file, { folder, env, replacements = {}, byHand = {}, afterCommand = () => {} }) {
  const transcript = new Transcript(replacements);
  const running = new Map();
  let shell = { ...env, PWD: folder };
  let printed = "";

  const compare = (shown, output) =>
    assert.ok(transcript.matches(shown, output), `The guide shows:\n${shown}\nbut this was printed:\n${output}`);

  async function run({ command, shown }, marks) {
    // A guide's first server takes any free port, and later ones the same again.
    const port = transcript.typed(USUAL_ADDRESS).replace(USUAL_ADDRESS, ":0").split(":")[1];
    const line = transcript.typed(command).replace(/\bhandraise serve\b/, `$& --port ${port}`);
    const name = marks["keeps running"];
    const job = start(line, shell, marks.types ? `${marks.types}\n` : undefined);
    running.set(name, job);
    if (name) {
      await until(() => job.hasEnded || transcript.matches(shown, job.output));
      compare(shown, job.output);
      printed += job.output;
      job.output = "";
      // The reader goes on in another terminal, which lacks what was exported in this one.
      shell = { ...env, PWD: shell.PWD };
      return;
    }
    const code = await job.ended;
    const isRight = marks.fails ? code === 1 || code === 2 : code === 0 || (code === STILL_WAITING && shown !== "");
    assert.ok(isRight, `${command}\nexited with ${code}:\n${job.output}`);
    if (shown) compare(shown, job.output);
    shell = await job.shell;
    printed += job.output;
    await afterCommand(command);
  }

  async function take({ marks, language, text }) {
    const path = (name) => join(shell.PWD, name);
    if (marks.stop) await running.get(marks.stop).signal("SIGINT");
    else if (marks.inbox) await pressInInbox(marks.inbox, printed);
    else if (marks["by hand"]) await byHand[marks["by hand"]](printed);
    else if (marks.save) writeFileSync(path(marks.save), transcript.typed(text));
    else if (marks.example) assert.equal(readFileSync(path(marks.example.split("/").slice(2).join("/")), "utf8"), text);
    else if (marks.edit) {
      const { before, after } = changeOf(text);
      const parts = readFileSync(path(marks.edit), "utf8").split(before);
      assert.equal(parts.length, 2, `${marks.edit} does not have these lines exactly once:\n${before}`);
      writeFileSync(path(marks.edit), parts.join(after));
    } else if (marks["ends with"]) {
      const job = running.get(marks["ends with"]);
      await until(() => job.hasEnded);
      compare(text, job.output);
    } else if (language === "console") {
      const commands = commandsOf(text);
      for (const each of commands) await run(each, each === commands.at(-1) ? marks : {});
    }
  }

  try {
    for (const step of stepsOf(readFileSync(file, "utf8"))) {
      await take(step).catch((error) => {
        throw new Error(`${file}:${step.line}: ${error.message}`);
      });
    }
  } finally {
    await Promise.all([...running.values()].map((job) => job.signal("SIGKILL")));
  }
}

/** Runs a line in a process group of its own. `shell` is its environment afterwards, so that `cd` and `export` last. */
function start(line, env, input) {
  const script = `{ ${line}\n} 2>&1 3>&-; code=$?; env -0 >&3; exit $code`;
  const child = spawn("bash", ["--norc", "-c", script], {
    cwd: env.PWD,
    env,
    detached: true,
    stdio: [input ? "pipe" : "ignore", "pipe", "inherit", "pipe"],
  });
  child.stdin?.end(input);
  const job = {
    output: "",
    hasEnded: false,
    ended: once(child, "close").then(([code]) => {
      job.hasEnded = true;
      return code;
    }),
    shell: textOf(child.stdio[3]).then((variables) =>
      Object.fromEntries([...variables.matchAll(/([^=\0]+)=([^\0]*)\0/g)].map(([, ...pair]) => pair)),
    ),
    signal(name) {
      if (!job.hasEnded) process.kill(-child.pid, name);
      return job.ended;
    },
  };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    job.output += text;
  });
  return job;
}

/** Gives up quietly, since the comparison that follows says more than a time-out would. */
async function until(isDone) {
  const end = Date.now() + PATIENCE_MS;
  while (!isDone() && Date.now() < end) await delay(20);
}
