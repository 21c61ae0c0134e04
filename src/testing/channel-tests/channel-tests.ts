import { HandraiseError } from "../../base/errors.js";
import { checkNames, refuseUnknownKeys } from "../../base/options.js";
import { didYouMean } from "../../base/suggest.js";
import { ANSWERING } from "./answering.js";
import type { ChannelDriver, ChannelFeature } from "./driver.js";
import { SENDING } from "./sending.js";

export interface ChannelTest {
  name: string;
  /** Rejects with an `AssertionError` where the channel falls short. */
  run(): Promise<void>;
}

const CASES = [...SENDING, ...ANSWERING];

/**
 * The tests that every channel must pass, for any test runner. `start` makes a fresh channel and stand-in for each.
 *
 * @example
 * for (const { name, run } of channelTests(startPager, { lacks: ["choices"] })) test(name, run);
 */
export function channelTests(
  start: () => ChannelDriver | Promise<ChannelDriver>,
  options: { lacks?: readonly ChannelFeature[] } = {},
): ChannelTest[] {
  refuseUnknownKeys(options, ["lacks"], "channelTests()", "invalid_input");
  const lacks = checkNames(options.lacks ?? [], "lacks", "invalid_input");
  const features = new Set<string>(CASES.flatMap(({ needs = [] }) => needs));
  const unknown = lacks.find((feature) => !features.has(feature));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, features) || ` It takes: ${[...features].join(", ")}.`;
    throw new HandraiseError("invalid_input", `lacks has "${unknown}", which is no feature.${hint}`);
  }
  return CASES.filter(({ needs = [] }) => !needs.some((feature) => lacks.includes(feature))).map(({ name, run }) => ({
    name,
    async run(): Promise<void> {
      // Loaded here, so that a test that only wants a fake clock does not load the hub and a web server.
      const { Fixture } = await import("./fixture.js");
      const driver = await start();
      try {
        await Fixture.run(driver, run);
      } finally {
        await driver.close?.();
      }
    },
  }));
}
