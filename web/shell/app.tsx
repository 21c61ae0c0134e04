import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { hasStatus, request, showPerson } from "../base/api.js";
import { ME } from "../base/queries.js";
import type { Me } from "../base/records.js";
import { usePlace } from "../base/router.js";
import { Session, uniqueNameOf } from "../base/session.js";
import { Loaded } from "../ui/states.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";

async function whoAmI(): Promise<Me | null> {
  try {
    return await request<Me>("GET", "me");
  } catch (error) {
    if (hasStatus(error, 401)) return null;
    throw error;
  }
}

/** Goes on showing the person whom it began with, so that nobody answers as someone else without noticing. */
function SignedIn({ me }: { me: Me }): ReactNode {
  const [first] = useState(me);
  useEffect(() => {
    showPerson(uniqueNameOf(first));
    return () => showPerson(undefined);
  }, [first]);
  const isSame = uniqueNameOf(me) === uniqueNameOf(first);
  return (
    <Session value={isSame ? me : first}>
      <Shell signedIn={isSame ? undefined : me} />
    </Session>
  );
}

export function App(): ReactNode {
  const query = useQuery({ queryKey: ME, queryFn: whoAmI });
  const isSigningIn = usePlace().parts[0] === "sign-in";
  return (
    <Loaded query={query}>
      {(me) =>
        me === null || me.role === "agent" || isSigningIn ? <SignIn isSignedIn={me !== null} /> : <SignedIn me={me} />
      }
    </Loaded>
  );
}
