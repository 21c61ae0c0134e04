import type { Reporter, TestModule, Vitest } from "vitest/node";

/** The advice in a title such as "email (needs .ci/install/dovecot.sh)". */
const IN_TITLE = /\((?:skipped: )?((?:needs|run|install|skipped)\b[^)]*)\)/;

/** The default reporter only counts skipped tests. This one ends the run with what each of them lacks. */
export default class SkipAdvice implements Reporter {
  private vitest: Vitest;

  onInit(vitest: Vitest) {
    this.vitest = vitest;
  }

  onTestRunEnd(modules: readonly TestModule[]) {
    // What a name filter leaves out counts as skipped too, and lacks nothing.
    if (this.vitest.config.testNamePattern) return;
    const counts = new Map<string, number>();
    for (const test of modules.flatMap((module) => [...module.children.allTests("skipped")])) {
      const result = test.result();
      const advice = (result.state === "skipped" && result.note) || IN_TITLE.exec(test.fullName)?.[1];
      if (advice) counts.set(advice, (counts.get(advice) ?? 0) + 1);
    }
    for (const [advice, count] of counts) this.vitest.logger.log(`  ${count} skipped: ${advice}`);
  }
}
