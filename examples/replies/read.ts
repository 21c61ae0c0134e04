import { readReply } from "handraise";

const question = { message: "Publish this post?", outcomes: ["ship", "deny", "needs_revision"] };

for (const reply of ["LGTM 👍", "fine, but drop the last line", "yes if legal agrees"]) {
  const { outcome, reason } = await readReply(reply, question);
  console.log(outcome, "-", reason);
}
// ship - The reply was read as an approval: "ship".
// needs_revision - The reply was read as a request for changes: "needs_revision".
// null - The reply sets a condition.
