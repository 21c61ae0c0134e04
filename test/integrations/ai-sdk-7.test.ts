import { execFile } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { serveHub } from "../server/support.js";
import { folderWith } from "../support/folder.js";
import { openHub } from "../support/hubs.js";
import { skipWithout } from "../support/outside.js";
import { allQuestions, approve, refund } from "./support.js";

const at = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const INSTALLED = at("../../.cache/ai-sdk-7");

describe.skipIf(skipWithout(existsSync(`${INSTALLED}/node_modules/ai`)))("ai 7 (needs .ci/install/ai-sdk-7.sh)", () => {
  it.each(["generateText", "streamText"])(
    "keeps every step of %s, and runs an edit once in two processes",
    async (how) => {
      const hub = await openHub();
      const { url, as } = await serveHub(hub);
      const { token } = await as("bot", "agent");
      const { path } = folderWith({ "app.mjs": readFileSync(at("fixtures/ai-sdk-7.mjs"), "utf8") });
      symlinkSync(`${INSTALLED}/node_modules`, path("node_modules"));
      const run = async (messages, script) => {
        const settings = JSON.stringify({ dist: at("../../dist"), url, token, messages, script, how });
        return JSON.parse(
          (await promisify(execFile)(`${INSTALLED}/node/bin/node`, [path("app.mjs"), settings])).stdout,
        );
      };
      const call = (name, args = {}) => ({ name, args });
      const paused = await run(
        [{ role: "user", content: "Refund me" }],
        [
          { calls: [call("look")] },
          { calls: [call("wipe"), refund(40), call("ask_human", { question: "Which card?" })] },
        ],
      );
      expect([paused.ran, paused.questions.length]).toEqual([["look"], 2]);
      await approve(hub, paused.questions[0], { edited: refund(30).args });
      await hub.answer(paused.questions[1].id, { by: "p1", text: "The blue one" });
      const both = await Promise.all([1, 2].map(() => run(paused.messages, ["Done"])));
      expect(both.flatMap(({ ran }) => ran)).toEqual([30]);
      for (const { status, messages } of both) {
        expect([status, JSON.stringify(messages)]).toEqual([
          "completed",
          expect.stringMatching(/Found 1.*blue one.*Receipt 1.*Done/s),
        ]);
      }
      expect(await allQuestions(hub)).toHaveLength(2);
    },
  );
});
