import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { leaveAt, nextAtWork } from "../../src/people/calendar.js";
import { formatHours, parseHours } from "../../src/people/hours.js";

const next = (schedule, at) =>
  new Date(nextAtWork({ timeZone: "UTC", hours: null, leave: [], ...schedule }, Date.parse(at)))
    .toISOString()
    .slice(0, 16);

describe("working hours", () => {
  test.each([
    ["Mon–Fri 9-17", "mon-fri 09:00-17:00"],
    ["weekdays 9am to 5:30pm; Saturday 10.00-14.00", "mon-fri 09:00-17:30, sat 10:00-14:00"],
    ["mon, wed 09:00-12:00, 13:00-17:00", "mon 09:00-12:00 13:00-17:00, wed 09:00-12:00 13:00-17:00"],
    ["sun-thu 22:00-06:00", "mon-thu 22:00-06:00, sun 22:00-06:00"],
    ["00:00-24:00", "mon-sun 00:00-24:00"],
    ["fri 4pm-12am", "fri 16:00-24:00"],
  ])("%s reads as %s", (written, stored) => {
    expect(formatHours(parseHours(written))).toBe(stored);
    expect(formatHours(parseHours(stored))).toBe(stored);
  });

  test.each([
    ["mon-fri 9-5", "afternoon or the next morning"],
    ["mon-fri", "followed by times"],
    ["mon 09:00-25:00", "not a span of time"],
    ["mon 09:00-09:00", "no length"],
    ["mon-fri 9-17 CET", '"cet" is neither'],
    ["mon 9", "neither a day nor"],
  ])("%s is refused", (written, cause) => {
    expect(() => parseHours(written)).toThrow(cause);
  });
});

describe("when a person is next at work", () => {
  const office = { timeZone: "America/New_York", hours: "mon-fri 09:00-17:00" };

  test("is now within their hours, and the next morning from the minute they end", () => {
    expect(next(office, "2030-01-07T21:59Z")).toBe("2030-01-07T21:59");
    expect(next(office, "2030-01-07T22:00Z")).toBe("2030-01-08T14:00");
  });

  test("follows the clocks when they change over a weekend", () => {
    expect(next(office, "2030-03-08T23:00Z")).toBe("2030-03-11T13:00");
    expect(next(office, "2030-11-01T23:00Z")).toBe("2030-11-04T14:00");
  });

  test("a shift that starts in the skipped hour starts once the clocks have gone forward", () => {
    expect(next({ ...office, hours: "sun 02:30-08:00" }, "2030-03-10T05:00Z")).toBe("2030-03-10T07:30");
  });

  test("a Sunday night shift runs into Monday", () => {
    expect(next({ hours: "sun 22:00-06:00" }, "2030-01-07T05:00Z")).toBe("2030-01-07T05:00");
  });

  test("leave covers whole days in their own time zone", () => {
    const away = { timeZone: "Asia/Kolkata", hours: null, leave: [{ from: "2030-08-01", until: "2030-08-02" }] };
    expect(leaveAt(away, Date.parse("2030-07-31T18:29Z"))).toBeUndefined();
    expect(next(away, "2030-07-31T18:30Z")).toBe("2030-08-02T18:30");
    expect(next({ ...away, hours: "mon-fri 09:00-17:00" }, "2030-08-01T05:00Z")).toBe("2030-08-05T03:30");
  });

  test("is always a moment within their hours, by their own clock, and at most four days off", () => {
    const zones = fc.constantFrom("Europe/London", "Australia/Lord_Howe", "America/Santiago", "Pacific/Kiritimati");
    fc.assert(
      fc.property(zones, fc.integer({ min: 0, max: 365 * 24 * 60 }), (timeZone, minutes) => {
        const at = Date.parse("2030-01-01") + minutes * 60_000;
        const found = nextAtWork({ timeZone, hours: "mon-fri 09:00-17:00", leave: [] }, at);
        const shown = new Date(found).toLocaleString("en-GB", {
          timeZone,
          weekday: "short",
          hour: "2-digit",
          minute: "2-digit",
        });
        expect(shown).toMatch(
          found === at ? /^(Mon|Tue|Wed|Thu|Fri),? (09|1[0-6]):/ : /^(Mon|Tue|Wed|Thu|Fri),? 09:00/,
        );
        expect(found - at).toBeLessThan(4 * 86_400_000);
      }),
      { seed: 6, numRuns: 200 },
    );
  });
});
