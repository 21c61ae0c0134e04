import { describe, expect, test } from "vitest";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const CLEAN = `id,name,email,groups,skills,time zone,hours,leave,deputy,max open
p1,Équipe Un,p1@example.com,"support, finance",billing:0.9; legal:0.25,Europe/Paris,mon-fri 09:00-17:00,2030-08-01..2030-08-14,p2,5
p2,Desk Two,p2@example.com,support,shipping,,,,,
`;
const EXPECTED = [
  {
    ...{ id: "p1", name: "Équipe Un", active: true, contacts: { email: "p1@example.com" }, channels: [] },
    ...{ groups: ["support", "finance"], skills: { billing: 0.9, legal: 0.25 }, timeZone: "Europe/Paris" },
    ...{
      hours: "mon-fri 09:00-17:00",
      leave: [{ from: "2030-08-01", until: "2030-08-14" }],
      deputy: "p2",
      limits: { open: 5 },
    },
  },
  {
    ...{ id: "p2", name: "Desk Two", active: true, contacts: { email: "p2@example.com" }, channels: [] },
    ...{
      groups: ["support"],
      skills: { shipping: 0.7 },
      timeZone: "UTC",
      hours: null,
      leave: [],
      deputy: null,
      limits: {},
    },
  },
];
const SPREADSHEET = [
  "Support roster, by ID;;;;;;;;;;",
  ";;;;;;;;;;",
  " ID ;Full Name;E-Mail;Teams;Skills;Time_Zone;Working Hours;Leave From;Leave Until;DEPUTY;Max open",
  "p1;Équipe Un;p1@example.com;Support|Finance;billing:0,9, legal:0,25;europe/paris;Mon-Fri 9-17;01.08.2030;14.08.2030;p2;5,0",
  "",
  "p2;Desk Two;Desk Two <p2@example.com>;support;shipping 70%;;;;;;",
  ";;;;;;;;;;",
].join("\r\n");
const YAML = `people:
  p1:
    name: Équipe Un
    email: p1@example.com
    groups: [support, finance]
    skills: { billing: 0.9, legal: "0,25" }
    time_zone: Europe/Paris
    hours: weekdays 9am-5pm
    leave: [{ from: 2030-08-01, until: 2030-08-14 }]
    deputy: p2
    max_open: 5
  p2: { name: Desk Two, contacts: { email: p2@example.com }, groups: support, skills: [shipping] }
`;

describe("importing a roster", () => {
  test.each([
    ["clean CSV", CLEAN],
    ["a spreadsheet's CSV with a BOM", `\ufeff${SPREADSHEET}`],
    ["the same in Windows-1252", Buffer.from(`sep=;\r\n${SPREADSHEET}`, "latin1")],
    ["tabs in UTF-16", Buffer.from(`\ufeff${SPREADSHEET.replaceAll(";", "\t")}`, "utf16le")],
    ["YAML", YAML],
    ["JSON, as the roster is listed", JSON.stringify(EXPECTED)],
    ["JSON with dates as people type them", JSON.stringify(EXPECTED).replace("2030-08-01", "1 Aug 2030")],
  ])("%s gives the same people", async (_, file) => {
    const { people } = await openHub();
    expect(await people.import(file)).toEqual({ added: ["p1", "p2"], updated: [], ignoredColumns: [] });
    expect(await people.list()).toEqual(EXPECTED);
  });

  test.each([
    ["p3,,,,billing:9", 'row 4: skills: "9" is not a level'],
    ["p3,,,,billing:0,9,UTC,,,,3", "row 4: It has 11 cells under 10 headings"],
    ["p3,,,,,Europe/Pairs", 'row 4: Unknown time zone "Europe/Pairs". Did you mean "Europe/Paris"?'],
    ["p3,,,,,BST", 'row 4: The time zone "BST" is ambiguous'],
    ["p3,,,,,,,03/04/2030", 'row 4: leave: "03/04/2030" could have the day or the month first'],
    ["p3,,,,,,,2030-02-30", "row 4: leave.from must be a date"],
    ["p3,,,,,,,,p9", 'row 4: The deputy "p9" is not on the roster'],
    ["p3,,P1@example.com", 'row 4: The email address "P1@example.com" belongs to "p1"'],
    ["\np1,Again", 'row 5: "p1" is already in row 2'],
    [",No Id,p3@example.com", "row 4: A person needs an id"],
    ['p3,"Unclosed', "row 4: A quoted cell is not closed"],
    ["Exported on Monday", 'row 4: "Exported on Monday" looks like a note'],
  ])("the row %j is refused, and nothing is imported", async (row, cause) => {
    const { people } = await openHub();
    const error = await failure(people.import(CLEAN + row, { name: "team.csv" }));
    expect(error).toMatchObject({ code: "invalid_input", message: expect.stringContaining(cause) });
    expect(await people.list()).toEqual([]);
  });

  test.each([
    ["id,skils\np1,tax", 'Unknown column "skils". Did you mean "skills"?'],
    ["name,skills\nDesk,tax", 'an "id" or "email" column'],
    ["id,name\n", "lists nobody"],
    ["PK\x03\x04\0\0binary", "Save it from the spreadsheet as CSV"],
    ["- id: p1\n- id: p2\n  skills: { tax: 2 }", 'line 2: The level of "tax" must be a number from 0 to 1'],
    ["x".repeat(5_000_000), "over the limit of 4 MB"],
  ])("file %# is refused with its cause", async (file, cause) => {
    expect((await failure((await openHub()).people.import(file))).message).toContain(cause);
  });

  test("a second file changes only what it says, and a dry run nothing", async () => {
    const { people } = await openHub();
    await people.import(CLEAN);
    const update = "id,slack,skill:tax,name,desk phone\np1,U01,80%,,5551\n007,,x,,";
    const report = { added: ["007"], updated: ["p1"], ignoredColumns: ["desk phone"] };
    expect(await people.import(update, { dryRun: true })).toEqual(report);
    expect(await people.list()).toEqual(EXPECTED);
    expect(await people.import(update)).toEqual(report);
    const contacts = { email: "p1@example.com", slack: "U01" };
    expect(await people.get("p1")).toEqual({
      ...EXPECTED[0],
      contacts,
      skills: { billing: 0.9, legal: 0.25, tax: 0.8 },
    });
  });
});

describeStores("profiles", ({ newStore }) => {
  test("changes from two processes all arrive, field by field", async () => {
    const store = newStore();
    const [one, two] = [await openHub({ store }), await openHub({ store })];
    await Promise.all([
      one.people.put({ id: "p1", skills: ["Tax"] }),
      two.people.put({ id: "p1", contacts: { email: "P1@example.com" } }),
      two.people.put({ id: "__proto__", groups: ["it's"], skills: { constructor: 0.5 } }),
    ]);
    expect(await one.people.findByContact("email", " p1@EXAMPLE.com")).toMatchObject({
      id: "p1",
      skills: { tax: 0.7 },
    });
    expect(await one.people.findByContact("slack", "p1@example.com")).toBeNull();
    expect(await one.people.list({ skill: "constructor" })).toMatchObject([{ id: "__proto__" }]);
    expect(await one.people.list({ group: "IT'S" })).toHaveLength(1);
    (await one.people.get("p1")).groups.push("admins");
    expect((await one.people.get("p1")).groups).toEqual([]);
  });

  test("a bad profile is refused by name", async () => {
    const { people } = await openHub({ store: newStore() });
    for (const [person, cause] of [
      [{ id: "best" }, "is taken"],
      [{ id: "p\0" }, "control character"],
      [{ id: "p1", skill: {} }, 'Did you mean "skills"?'],
      [{ id: "p1", deputy: "p1" }, "their own deputy"],
      [{ id: "p1", limits: { open: 0 } }, "limits.open"],
      [{ id: "p1", contacts: { email: "a@example.com, b@example.com" } }, "one address"],
      [{ id: "p1", leave: [{ from: "2030-02-02", until: "2030-02-01" }] }, "before it starts"],
    ]) {
      expect((await failure(people.put(person))).message).toContain(cause);
    }
    expect(await people.list({ all: true })).toEqual([]);
  });
});
