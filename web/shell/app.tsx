import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { hasStatus, request } from "../base/api.js";
import { ME } from "../base/queries.js";
import type { Me } from "../base/records.js";
import { usePlace } from "../base/router.js";
import { Session } from "../base/session.js";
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

export function App(): ReactNode {
  const query = useQuery({ queryKey: ME, queryFn: whoAmI });
  const isSigningIn = usePlace().parts[0] === "sign-in";
  return (
    <Loaded query={query}>
      {(me) =>
        me === null || me.role === "agent" || isSigningIn ? (
          <SignIn isSignedIn={me !== null} />
        ) : (
          <Session key={me.id} value={me}>
            <Shell />
          </Session>
        )
      }
    </Loaded>
  );
}
