import { type Command, Option } from "commander";
import { counted } from "../../base/counted.js";
import { HandraiseError } from "../../base/errors.js";
import { isRecord } from "../../base/options.js";
import { displayPath } from "../../documents/problems.js";
import type { RuleSet } from "../../rules/types.js";
import { describeChanges, describeEvidence, WHEN_SUGGESTED } from "../../rules/wording.js";
import { asPerson, commaList, json, wholeNumber } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { collect } from "../listing.js";
import { table } from "../output.js";
import { explanationText, minuteOf, replayText } from "../rules-text.js";

interface TestFlags {
  kind?: string;
  content?: unknown;
  command?: string;
  message?: string;
  tags?: string[];
  requester?: string;
  asker?: string;
  rules?: string;
}

export default function define(command: Command, cli: CliContext): void {
  command.description("see, try and change the rules that allow, refuse or say who is asked");
  command
    .command("show", { isDefault: true })
    .description("print the rules in force, as a file that `rules set` takes")
    .argument("[version]", "an earlier version", wholeNumber)
    .action(async (version?: number) => {
      const set = await (await cli.connect("to read")).rules.get(version);
      const text = set.text ?? (await import("yaml")).stringify({ rules: set.rules });
      cli.out.say(set.version === 0 ? "No rules have been set." : `Version ${set.version}, ${authorOf(set)}.`);
      cli.out.print(set, () => text.replace(/\r\n?/g, "\n").trimEnd());
    });

  command
    .command("set")
    .description("replace all the rules with those in a file, in every process from the next question")
    .argument("<file>", "a YAML or JSON file")
    .option("--if-version <n>", "only if this is still the current version", wholeNumber)
    .option(...asPerson("who does it"))
    .action(async (path: string, flags: { ifVersion?: number; as?: string }) => {
      const { rules, file } = await readRules(cli, path);
      const hub = await cli.connect();
      const before = await hub.rules.get();
      const set = await hub.rules.set(rules, { file, ifVersion: flags.ifVersion, by: flags.as ?? localUser() });
      cli.out.print(set, () =>
        set.version === before.version
          ? `Nothing changed. Version ${set.version} is in force.`
          : `Version ${set.version} is in force, with ${counted(set.rules.length, "rule")}: ${describeChanges(set)}.`,
      );
    });

  command
    .command("test")
    .description("say which rule would apply to a question, and why")
    .argument("[question]", "the question as JSON, which the flags add to", json)
    .option("--kind <kind>", "its kind")
    .option("--content <json>", "its content", json)
    .addOption(new Option("--command <line>", "a shell line, as its content").conflicts("content"))
    .option("--message <text>", "its message")
    .option("--tags <tags>", "with commas", commaList)
    .option("--requester <person>", "on whose behalf it is asked")
    .option("--asker <name>", "the API caller that asks it")
    .option("--rules <file>", "try this draft instead of the rules in force")
    .action(async (given: unknown, { command: line, rules: path, ...flags }: TestFlags) => {
      if (given !== undefined && !isRecord(given)) {
        throw new HandraiseError("invalid_input", 'The question must be a JSON object, such as {"kind": "refund"}.');
      }
      const draft = path === undefined ? undefined : await readRules(cli, path);
      const question = { ...given, ...flags, ...(line !== undefined && { content: { command: line } }) };
      const explanation = await (await cli.connect("to read")).rules.test(question, draft);
      cli.out.print(explanation, () => explanationText(explanation));
    });

  command
    .command("replay")
    .description("say what a draft would have changed in the stored history")
    .argument("<file>", "a YAML or JSON file")
    .option("--kind <kind>", "only questions of this kind")
    .action(async (path: string, { kind }: { kind?: string }) => {
      const { rules, file } = await readRules(cli, path);
      const replay = await (await cli.connect("to read")).rules.replay(rules, { file, kind });
      cli.out.print(replay, () => replayText(replay));
    });

  command
    .command("suggest")
    .description("print rules that people have in effect been following, each with its evidence")
    .option("--kind <kind>", "only for questions of this kind")
    .action(async (flags: { kind?: string }) => {
      const suggestions = await (await cli.connect("to read")).rules.suggest(flags);
      const { stringify } = await import("yaml");
      const entries = suggestions.map(({ rule, ...evidence }) => {
        const entry = `# ${describeEvidence(evidence)}\n${stringify([rule], { lineWidth: 0 })}`;
        return entry.trimEnd().replace(/^/gm, "  ");
      });
      cli.out.say(
        entries.length === 0
          ? `No rule fits enough decisions. ${WHEN_SUGGESTED}`
          : "Nothing has changed. Copy those that you want into your rules, above any ask rule for their kind.",
      );
      cli.out.print(suggestions, () => (entries.length === 0 ? "" : ["rules:", ...entries].join("\n")));
    });

  command
    .command("history")
    .description("list the versions, with who changed what")
    .option("--limit <n>", "how many", wholeNumber)
    .action(async ({ limit }: { limit?: number }) => {
      const { rules } = await cli.connect("to read");
      const sets = await collect(cli.out, limit, (page) => rules.history(page));
      const rows = sets.map((set) => [String(set.version), minuteOf(set.at ?? ""), set.by ?? "", describeChanges(set)]);
      cli.out.print(sets, () =>
        rows.length === 0 ? "No rules have been set." : table(["VERSION", "WHEN (UTC)", "WHO", "CHANGES"], rows, 100),
      );
    });
}

function readRules(cli: CliContext, path: string): Promise<{ rules: string; file: string }> {
  const reading = import("../../documents/read-text.js").then(({ readText }) => ({
    rules: readText(path, { code: "invalid_input" }),
    file: displayPath(path),
  }));
  return cli.readingUserFile(reading);
}

function authorOf({ by, at }: RuleSet): string {
  return `set${by === null ? "" : ` by ${by}`} at ${minuteOf(at ?? "")} UTC`;
}
