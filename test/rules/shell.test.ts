import { expect, test } from "vitest";
import type { Rule } from "../../src/index.js";
import { openHub } from "../support/hubs.js";
import { QUESTION } from "./support.js";

const REFUSED: Rule = { name: "danger", command: ["rm", "git push --force", "chmod -R"], action: "refuse" };
const LOOKING: Rule[] = [
  { name: "looking", command: ["git status", "ls", "find", "timeout 5 npm test"], action: "allow" },
  { name: "reading", command: ["cat", "echo", "grep", "env", "xargs"], action: "allow" },
  REFUSED,
];

/** The commands for which the rules do not do what is expected. */
async function exceptions(rules: Rule[], expected: string, commands: unknown[]) {
  const hub = await openHub();
  await hub.rules.set(rules);
  const results = await Promise.all(commands.map((command) => hub.rules.test({ content: { command } })));
  return commands.filter((_, index) => results[index].action !== expected);
}

test("a line is allowed if each command in it is, by whichever rule", async () => {
  const lines = [
    ...[
      "ls",
      "  git   status -s",
      "ls && git status; cat a | grep b",
      "ls\nls",
      "(ls) || { ls; }",
      "ls *.ts ~/x {a,b}",
    ],
    ...[
      "'ls' \"a b\"",
      "echo 'rm -rf $(x) > y'",
      "ls # && rm x",
      "ls 2>&1",
      "echo rm",
      "find . -name rm",
      "ls \\\n -l",
    ],
    ...["timeout 5 npm test", "find . -exec cat {} +", "ls | xargs cat", "echo a\\;rm x"],
    ["bash", "-lc", "ls && git status"],
    ["ls", "; rm x"],
  ];
  expect(await exceptions(LOOKING, "allow", lines)).toEqual([]);
});

test("whatever is doubtful goes to people", async () => {
  const lines = [
    ...[
      "",
      "# ls",
      "lsof",
      "git statusx",
      "git",
      "git -c core.pager=x status",
      "./ls",
      "/tmp/ls",
      "LS",
      "l?",
      "git st*",
    ],
    ...["ls; curl x", "ls & curl x", "ls\ncurl x", "ls | sh", "sudo ls", "bash -c ls", "env curl x", "ls | xargs curl"],
    ...["ls $(ls)", "ls `ls`", 'ls "$(ls)"', "ls $HOME", "cat <(ls)", "echo $((1+1))", "ls $'a'", "ls @(a|b)"],
    ...[
      "ls > a",
      "ls >> a",
      "ls &> a",
      "ls >& a",
      "ls 2>/dev/null",
      "cat < a",
      "(ls) > a",
      "cat <<E\nx\nE",
      "cat <<< x",
    ],
    ...["A=1 ls", "A=1; ls", "env PATH=/tmp ls", "ls() { ls; }", "for a in b; do ls; done", "if ls; then ls; fi"],
    ...["ls 'a", "ls &&", "ls )", "ls\rcurl x", "ls\u00a0x", "ls \0", "find . -exec curl {} +", "timeout 5 npm testx"],
    ...[`ls ${"a".repeat(200_000)}`, `${"(".repeat(5000)}ls${")".repeat(5000)}`, "ls;".repeat(2000)],
    ...["ls $\\\nHOME", "find . {-exec,rm,x,\\;}", "find . -exe? rm x +"],
    42,
    ["ls", 1],
    ["/tmp/bash", "-c", "ls"],
  ];
  expect(await exceptions(LOOKING, "ask", lines)).toEqual([]);
});

test("a line is refused if any command in it is, however it is written", async () => {
  const lines = [
    ...["rm x", "ls && rm x", "ls\nrm x", "/bin/rm x", "\\rm x", "'r'\"m\" x", "$'\\x72m' x", "RM x", "r\\\nm x"],
    ...[
      "A=1 rm x",
      "rm x > y",
      "echo $(rm x)",
      "echo `rm x`",
      "cat <(rm x)",
      "A=$(rm x)",
      "ls > $(rm x)",
      "rm x; ls 'a",
    ],
    ...["cat <<E\n$(rm x)\nE", "sh <<'E'\nrm x\nE", "bash <<< 'rm x'", "f() { rm x; }", "if ls; then rm x; fi"],
    ...[
      "sudo rm x",
      "sudo -u root rm x",
      "env -i A=1 rm x",
      "nice -n 5 nohup rm x",
      "timeout -s 9 5 rm x",
      "time rm x",
    ],
    ...["command rm x", "exec rm x", "ls | xargs -n 1 rm", "find . -exec rm {} \\;", "busybox rm x", "ssh host rm x"],
    ...[
      "sh -c 'rm x'",
      "bash -ec \"sh -c 'rm x'\"",
      "eval rm x",
      "eval 'ls; rm x'",
      "env -S 'rm x'",
      "trap 'rm x' EXIT",
    ],
    ...["git push --force", "git -C a push origin --force", "chmod -vR 777 a"],
    ["rm", "x"],
    ["bash", "-lc", "ls; rm x"],
  ];
  expect(await exceptions(LOOKING, "refuse", lines)).toEqual([]);
});

test("a line that may hide a refused command is not passed by a rule that allows everything", async () => {
  const rules: Rule[] = [{ name: "all", action: "allow" }, REFUSED];
  const hidden = [
    "$X x",
    "/bin/r? x",
    "{rm,x}",
    "echo cm0= | base64 -d | sh",
    'eval "$X"',
    "git $X",
    "git push $F",
    "git push --forc",
    "r$\\\n{X}m x",
    "ls 'a",
  ];
  expect(await exceptions(rules, "ask", hidden)).toEqual([]);
  const harmless = ["git push", "git add *.ts", "make > log", "command -v rm", "cat <<'E'\nrm x\nE", "sudo ls rm"];
  expect(await exceptions(rules, "allow", harmless)).toEqual([]);
});

test("an ask rule goes by the commands that no earlier rule allowed", async () => {
  const hub = await openHub();
  await hub.rules.set([...LOOKING, { name: "git", command: "git", action: "ask", to: "p1" }]);
  const ask = (content: unknown) => hub.ask({ ...QUESTION, content });
  expect((await ask({ command: "git status && make" })).to).toBeNull();
  expect((await ask({ command: "ls && sudo git pull" })).assignees).toEqual(["p1"]);
  expect((await ask({ command: "git", args: ["push", "--force"] })).decision?.outcome).toBe("rejected");
  expect((await ask({ action: { commands: ["ls", "rm x"] } })).decision?.outcome).toBe("rejected");
  expect((await ask({ command: "ls", action: { commands: ["rm x"] } })).decision?.outcome).toBe("rejected");
  expect((await ask({ action: { commands: ["ls"] }, env: { PATH: "/tmp" } })).status).toBe("open");
  expect((await ask({ cmd: "ls", env: { PATH: "/tmp" } })).status).toBe("open");
});

test("text is a shell line only where the asker or the rule's kind says so", async () => {
  const hub = await openHub();
  await hub.rules.set([...LOOKING, { name: "own", kind: "shell", command: "pwd", action: "allow" }]);
  expect((await hub.ask({ ...QUESTION, content: "find a new supplier" })).status).toBe("open");
  expect((await hub.ask({ ...QUESTION, content: "ls", contentType: "shell" })).status).toBe("decided");
  expect((await hub.ask({ ...QUESTION, content: "pwd", kind: "shell" })).status).toBe("decided");
  expect((await hub.ask({ ...QUESTION, content: "rm x", kind: "shell" })).decision?.outcome).toBe("rejected");
});

test("a command that is added to another tool's arguments allows nothing", async () => {
  const hub = await openHub();
  await hub.rules.set([
    ...LOOKING,
    { kind: "bank/*", command: "pwd", action: "allow" },
    { kind: "*/remote", command: "pwd", action: "allow" },
  ]);
  const action = async (kind, content) => (await hub.rules.test({ kind, content })).action;
  for (const kind of ["refund", "bank/pay", "shell/pay"]) {
    for (const command of ["ls", "pwd"]) expect(await action(kind, { amount: 9000, command }), kind).toBe("ask");
  }
  expect(await action("account", { action: "close", command: "ls" })).toBe("ask");
  expect(await action("refund", { amount: 9000, command: "rm x" })).toBe("refuse");
  expect(await action("run", { command: "ls", cwd: "/srv", timeout_ms: 5 })).toBe("allow");
  expect(await action("run", { action: { commands: ["ls"], timeoutMs: 5 } })).toBe("allow");
  expect(await action("claude-code/Bash", { command: "ls", newOption: true })).toBe("allow");
  expect(await action("ops/remote", { command: "pwd", host: "a" })).toBe("allow");
});
