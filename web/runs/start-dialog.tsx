import { type ReactNode, useState } from "react";
import { hasCode, post } from "../base/api.js";
import { useAction, useSnapshot } from "../base/queries.js";
import type { Flow, List, Run } from "../base/records.js";
import { navigate } from "../base/router.js";
import { SchemaForm } from "../forms/schema-form.js";
import { initialOf, type Schema } from "../forms/values.js";
import { Field, Notice } from "../ui/bits.js";
import { FormDialog } from "../ui/dialog.js";
import { Loaded } from "../ui/states.js";

const ANY_INPUTS: Schema = {
  type: "object",
  description: 'This flow declares no inputs. Give any as JSON, such as {"topic": "tides"}.',
};

function newNonce(): string {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

export function StartDialog({ onClose }: { onClose(): void }): ReactNode {
  const query = useSnapshot<List<Flow>>("flows");
  const [name, setName] = useState<string>();
  const [given, setGiven] = useState<unknown>();
  // Trying again after a lost response then finds the same run, and starts no second one.
  const [nonce, setNonce] = useState(newNonce);
  const flow = query.data?.items.find((one) => one.name === name) ?? query.data?.items[0];
  const schema: Schema = flow?.inputSchema ?? ANY_INPUTS;
  const inputs = given ?? initialOf(schema, schema);
  const action = useAction(
    async (_: unknown) => {
      if (!flow) throw new Error("There is no flow to start.");
      return post<Run>("runs?wait=0", { flow: flow.name, inputs, key: `inbox-${nonce}` }).catch((error: Error) => {
        if (!hasCode(error, "key_conflict")) throw error;
        setNonce(newNonce());
        throw new Error(
          "Your earlier press did start a run, with the inputs as they were then. Press Start again for a second run with these.",
        );
      });
    },
    ({ id }) => navigate(`runs/${id}`),
  );
  const choose = (chosen: string): void => {
    setName(chosen);
    setGiven(undefined);
  };
  return (
    <FormDialog title="Start a run" submit="Start" action={action} onClose={onClose}>
      <Loaded query={query}>
        {({ items }) =>
          flow ? (
            <>
              <Field label="Flow" hint={flow.description ?? undefined}>
                {(ids) => (
                  <select {...ids} value={flow.name} onChange={({ target }) => choose(target.value)}>
                    {items.map((one) => (
                      <option key={one.name}>{one.name}</option>
                    ))}
                  </select>
                )}
              </Field>
              <SchemaForm key={flow.name} schema={schema} label="Inputs" value={inputs} onChange={setGiven} />
            </>
          ) : (
            <Notice>
              This server has no flows. Serve a folder of them with <code>handraise serve DIR</code>.
            </Notice>
          )
        }
      </Loaded>
    </FormDialog>
  );
}
