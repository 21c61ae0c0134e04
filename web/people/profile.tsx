import type { ReactNode } from "react";
import type { PersonAtWork } from "../base/records.js";
import { useNames } from "../base/session.js";
import { percent, spanOf } from "../base/words.js";

export function Profile({ person }: { person: PersonAtWork }): ReactNode {
  const nameOf = useNames();
  const { skills, load, limits, record, hours, timeZone, leave, deputy } = person;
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
        {hours ? `${hours} (${timeZone})` : "Can be asked at any hour"}
        {deputy && ` · Deputy: ${nameOf(deputy)}`}
        {leave.map(({ from, until }) => ` · Leave from ${from} to ${until}`)}
      </small>
    </>
  );
}
