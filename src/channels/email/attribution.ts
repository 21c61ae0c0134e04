import { soundsAgainst } from "../../replies/objections.js";

/** How a client may name the sender of our mail: the display name and the addresses of `from` and `replyTo`. */
export type OurNames = readonly string[];

const LONGEST = 400;
const MOST_LINES = 3;
/** Room for the joining words of a language that is not listed here. A third line could be a remark, and gets none. */
const MOST_UNKNOWN_WORDS = 3;
const ADDRESS = /[^\s<>()@]{1,80}@[^\s<>():]{1,120}/g;
const TIME = /\d[:.h]\d\d/;
const YEAR = /\d{4}|\d[/.-]\d\d?[/.-]\d\d/;
const OURS = "\u{e000}";
const WORD = /\p{L}[\p{L}\p{M}]*|\d+|\u{e000}|[^\s\p{P}<>+]|[?!]/gu;

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));
/** As they are written at the start of the line. */
const OPENERS = setOf("On Am Le El Il Op Em Den På W Dnia Dne Dňa Pada In La Vào Στις 在");
const WROTE = setOf(`wrote writes schrieb écrit escribió scritto schreef escreveu skrev skreiv kirjoitti napisał
  napisała pisze napsal napísal írta yazdı menulis scris viết έγραψε написал написала пишет написав 写道 寫道 작성 のメール`);
const JOINING = setOf(`at from you via a à alle ore giorno data ha um uhr om het volgende às las la kl klo dniu o
  użytkownik uživatel mailto am pm p m h t gmt utc cet cest bst est edt cst cdt mst mdt pst pdt г р в о пользователь
  de del tarihinde şunu keltezéssel időpont ezt lúc đã pukul følgende följande 年 月 日 于 於 上午 下午 년 월 일 오전 오후 님이`);
const LOCALES =
  "en de fr es it pt nl da sv nb fi pl cs sk hu ro tr id vi el ru uk ja zh ko hr sl bg et lv lt ca he".split(" ");

let calendar: ReadonlySet<string> | undefined;

/**
 * How many lines at the end are the client's "On DATE, NAME wrote:". A person's own words would stand before it, so it
 * has to begin with its date or its name, and has as few lines as will do.
 */
export function attributionLength(paragraph: readonly string[], ours: OurNames): number {
  const endings = Array.from({ length: Math.min(MOST_LINES, paragraph.length) }, (_, more) =>
    paragraph.slice(-1 - more),
  );
  const [lastLine, ...longer] = endings.map((lines) => read(lines, ours));
  if (lastLine?.isDated) return 1;
  // Where the last line is whole without a date, a date above it may be the person's: "On Friday 11 January".
  const wrapped = longer.findIndex((one) => one?.isDated && (lastLine ? one.isFullDate : one.isFullDate || one.opens));
  return wrapped >= 0 ? wrapped + 2 : lastLine ? 1 : 0;
}

function read(
  lines: readonly string[],
  ours: OurNames,
): { isDated: boolean; isFullDate: boolean; opens: boolean } | undefined {
  const text = lines.join(" ");
  if (text.length > LONGEST || lines.slice(0, -1).some((line) => /[:：]$/.test(line))) return undefined;
  const marked = ours.reduce((rest, name) => rest.replaceAll(name, ` ${OURS} `), text);
  const bare = marked.replace(ADDRESS, " ");
  const words: string[] = bare.match(WORD) ?? [];
  const [first = ""] = words;
  const hasVerb = words.some((word) => WROTE.has(word));
  const isOurs = words.includes(OURS);
  if (!/[:：]\s*$/.test(text) && !WROTE.has(words.at(-1) ?? "")) return undefined;
  if (!hasVerb && !isOurs && !/<[^<>]+@[^<>]+>/.test(text)) return undefined;
  if (words.slice(1).some((word) => OPENERS.has(word) && word.length > 1)) return undefined;

  const [hasTime, hasYear, opens] = [TIME.test(bare), YEAR.test(bare), OPENERS.has(first)];
  const firstNumber = words.findIndex((word) => /^\d/.test(word));
  // The date is on one side of the name, so a number on the other is someone's own.
  if (isOurs && first !== OURS && words.slice(words.indexOf(OURS)).some((word) => /^\d/.test(word))) return undefined;
  const unknown = words.filter((word) => !isKnown(word));
  const notNames = unknown.filter((word) => /^\p{Ll}/u.test(word));
  if (soundsAgainst(unknown.join(" ")) || unknown.some((word) => !/^\p{L}/u.test(word))) return undefined;
  if (
    notNames.length >
    (lines.length < MOST_LINES && (hasVerb || (isOurs && hasTime && hasYear)) ? MOST_UNKNOWN_WORDS : 0)
  )
    return undefined;
  if (!words.slice(0, firstNumber < 0 ? undefined : firstNumber).every(isKnown)) return undefined;
  if (firstNumber < 0)
    return first === OURS && hasVerb ? { isDated: false, isFullDate: false, opens: false } : undefined;
  return hasTime || hasYear || opens ? { isDated: true, isFullDate: hasTime && hasYear, opens } : undefined;
}

function isKnown(word: string): boolean {
  calendar ??= monthsAndWeekdays();
  const lower = word.toLowerCase();
  return (
    word === OURS || /^\d/.test(word) || OPENERS.has(word) || [WROTE, JOINING, calendar].some((set) => set.has(lower))
  );
}

/** Clients write dates by the same locale data. */
function monthsAndWeekdays(): Set<string> {
  const days = Array.from({ length: 12 }, (_, month) => new Date(2030, month, 1));
  const dates = LOCALES.flatMap((locale) =>
    (["long", "short"] as const).flatMap((width) => {
      const format = new Intl.DateTimeFormat(locale, { weekday: width, day: "numeric", month: width });
      return days.map((day) => format.format(day));
    }),
  );
  return new Set(dates.join(" ").toLowerCase().match(WORD));
}
