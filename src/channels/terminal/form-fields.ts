import { exactJsonOr } from "../../base/exact-json.js";
import { isRecord } from "../../base/options.js";
import type { JsonSchema } from "../../base/schemas.js";

/** Undefined when input ends first. */
type Ask = (prompt: string) => Promise<string | undefined>;

/** Asks for a form a field at a time. A JSON object on the first line fills in all of it. */
export async function askForm(form: JsonSchema, ask: Ask): Promise<{ data: unknown } | undefined> {
  const fields = Object.entries(isRecord(form.properties) ? form.properties : {});
  if (fields.length === 0) {
    const line = await ask(promptFor("value", form, true));
    return line === undefined ? undefined : { data: typedValue(line, form) };
  }
  const required: unknown[] = Array.isArray(form.required) ? form.required : [];
  const entries: Array<[string, unknown]> = [];
  for (const [index, [name, given]] of fields.entries()) {
    const schema = isRecord(given) ? given : {};
    const line = await ask(promptFor(name, schema, required.includes(name)));
    if (line === undefined) return undefined;
    const whole = index === 0 && schema.type !== "object" ? exactJsonOr(line) : undefined;
    if (isRecord(whole)) return { data: whole };
    if (line.trim() !== "") entries.push([name, typedValue(line, schema)]);
  }
  return { data: Object.fromEntries(entries) };
}

function promptFor(name: string, schema: JsonSchema, isRequired: boolean): string {
  const kind = Array.isArray(schema.enum)
    ? schema.enum.join(" | ")
    : schema.type === "boolean"
      ? "yes | no"
      : schema.type;
  const hints = [schema.description, kind, !isRequired && "optional"].filter(Boolean).join("; ");
  return `${schema.title ?? name}${hints && ` (${hints})`}: `;
}

/** What does not fit its type is passed on as text, for the form's own check to name. */
function typedValue(line: string, schema: JsonSchema): unknown {
  const text = line.trim();
  if (schema.type === "string" || (Array.isArray(schema.enum) && schema.enum.includes(text))) return text;
  if (schema.type === "boolean" && /^(y|yes|n|no)$/i.test(text)) return /^y/i.test(text);
  return exactJsonOr(text) ?? text;
}
