import { type ReactNode, useContext } from "react";
import type { PersonAtWork } from "../base/records.js";
import { Roster, useNames } from "../base/session.js";
import { dayOf, percent, spanOf } from "../base/words.js";
import { Notice } from "../ui/bits.js";

export function Profile({ person }: { person: PersonAtWork }): ReactNode {
  const nameOf = useNames();
  const { skills, load, limits, record, hours, timeZone, leave, deputy } = person;
  const today = new Date().toLocaleDateString("sv", { timeZone });
  const coming = leave.filter(({ until }) => until >= today);
  const deputies = [deputy, ...coming.map((one) => one.deputy)];
  const deactivated = useContext(Roster).filter(({ id, active }) => !active && deputies.includes(id));
  const coverFor = (name: string | null): string => (name ? `deputy: ${nameOf(name)}` : "no deputy");
  const judged = record.right + record.wrong;
  const figures = {
    Open: limits.open ? `${load} of ${limits.open}` : load,
    Answered: record.answered,
    "Judged right": percent(judged ? record.right / judged : null),
    "Answers in": spanOf(record.meanResponseMs),
  };
  return (
    <>
      <dl className="figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <ul className="skills">
        {Object.entries(skills)
          .sort(([, a], [, b]) => b - a)
          .map(([skill, level]) => (
            <li key={skill}>
              {skill}
              <span className="meter" role="img" aria-label={percent(level)} title={percent(level)}>
                <i style={{ width: `${level * 100}%` }} />
              </span>
            </li>
          ))}
      </ul>
      <small>
        {!person.active ? "Is not asked" : hours ? `${hours} (${timeZone})` : "Can be asked at any hour"}
        {deputy && ` · Usual deputy: ${nameOf(deputy)}`}
        {coming.map(
          (one) => ` · Leave from ${dayOf(one.from)} to ${dayOf(one.until)}, ${coverFor(one.deputy ?? deputy)}`,
        )}
      </small>
      {deactivated.map(({ id, name }) => (
        <Notice key={id} tone="warn">
          The deputy {name ?? id} is deactivated, and cannot stand in.
        </Notice>
      ))}
    </>
  );
}
