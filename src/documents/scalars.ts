export type YamlVersion = "1.1" | "1.2";

type Rule = readonly [pattern: RegExp, read: (text: string) => unknown];

const NULL: Rule = [/^(?:~|null|Null|NULL|)$/, () => null];
const NOT_FINITE: Rule = [/^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/, () => Number.NaN];

const signed = (text: string, read: (digits: string) => number): number =>
  (text.startsWith("-") ? -1 : 1) * read(text.replace(/^[-+]|_/g, "")) + 0;

/**
 * "1.1" is the dialect of Python's PyYAML, which other tools' flow files are written for. The `yaml` package's own 1.1
 * differs from it: it reads `y` and `n` as booleans and `1e3` as a number. Dates and times of day stay text in both.
 */
const RULES: Readonly<Record<YamlVersion, readonly Rule[]>> = {
  "1.1": [
    NULL,
    NOT_FINITE,
    [/^(?:true|True|TRUE|yes|Yes|YES|on|On|ON)$/, () => true],
    [/^(?:false|False|FALSE|no|No|NO|off|Off|OFF)$/, () => false],
    [/^[-+]?0[0-7][0-7_]*$/, (text) => signed(text, (digits) => Number.parseInt(digits, 8))],
    [/^[-+]?(?:0|[1-9][\d_]*|0x[\da-fA-F][\da-fA-F_]*|0b[01][01_]*)$/, (text) => signed(text, Number)],
    [/^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/, (text) => signed(text, Number)],
  ],
  "1.2": [
    NULL,
    NOT_FINITE,
    [/^(?:true|True|TRUE)$/, () => true],
    [/^(?:false|False|FALSE)$/, () => false],
    [/^(?:0o[0-7]+|0x[\da-fA-F]+|[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)$/, (text) => signed(text, Number)],
  ],
};

/** The value of a scalar written without quotes. */
export function readPlainScalar(text: string, version: YamlVersion): unknown {
  const rule = RULES[version].find(([pattern]) => pattern.test(text));
  return rule ? rule[1](text) : text;
}

/** Whether a JSON number would silently differ from the number as written. */
export function losesDigits(value: number, text: string): boolean {
  return !Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && !/\.|^[-+]?\d+[eE]/.test(text));
}
