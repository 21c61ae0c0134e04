import { isDeepStrictEqual } from "node:util";
import type { AskOptions } from "../questions/options/schema.js";

/** Each option may also be a function of a call's arguments. One that gives undefined leaves the option out. */
export type ComputedOptions<Args> = {
  [Key in keyof AskOptions]?:
    | AskOptions[Key]
    | ((args: Args) => AskOptions[Key] | undefined | Promise<AskOptions[Key] | undefined>);
};

type Computed<Options> = { [Key in keyof Options]: Exclude<Options[Key], (args: never) => unknown> };

export async function computeOptions<Options extends object>(
  options: Options,
  args: unknown,
): Promise<Computed<Options>> {
  const computed: Array<[string, unknown]> = [];
  for (const [key, option] of Object.entries(options)) {
    const value: unknown = typeof option === "function" ? await option(structuredClone(args)) : option;
    if (value !== undefined) computed.push([key, value]);
  }
  return Object.fromEntries(computed) as Computed<Options>;
}

/** The options that can be checked before there is a call. */
export function fixedOptions<Options extends object>(options: Options): Computed<Options> {
  return Object.fromEntries(
    Object.entries(options).filter(([, option]) => typeof option !== "function"),
  ) as Computed<Options>;
}

/** Where who must approve depends on the arguments, an edit must not carry a call past those whom it would have gone to. */
export async function needsOtherApprovers<Args>(
  { to, quorum }: ComputedOptions<Args>,
  shown: Args,
  edited: Args,
): Promise<boolean> {
  const [before, after] = [await computeOptions({ to, quorum }, shown), await computeOptions({ to, quorum }, edited)];
  const isNew = (option: "to" | "quorum"): boolean =>
    after[option] != null && !isDeepStrictEqual(after[option], before[option]);
  return isNew("to") || (isNew("quorum") && after.quorum !== 1);
}
