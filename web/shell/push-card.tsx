import { useQuery } from "@tanstack/react-query";
import { Bell, BellOff } from "lucide-react";
import type { ReactNode } from "react";
import { CAN_PUSH, ownSubscription, turnPushOff, turnPushOn } from "../base/push.js";
import { useAction, useLive } from "../base/queries.js";
import { counted } from "../base/words.js";
import { Button, Card, Failure } from "../ui/bits.js";
import { Loaded } from "../ui/states.js";

interface Push {
  publicKey: string | null;
  devices: Array<{ endpoint: string; shared: boolean }>;
}

export function PushCard(): ReactNode {
  return (
    <Card title="Notifications">
      <Loaded query={useLive<Push>("push")}>
        {({ publicKey, devices }) =>
          publicKey === null ? (
            <p className="muted">
              This server sends no notifications. An admin can add a push channel to its settings.
            </p>
          ) : CAN_PUSH ? (
            <Switch publicKey={publicKey} devices={devices} />
          ) : (
            <p className="muted">
              {isSecureContext
                ? "This browser cannot show notifications here. On an iPhone or iPad, choose Share and Add to Home Screen, and open the inbox from there."
                : "Notifications need the inbox to be served over HTTPS."}
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Switch({ publicKey, devices }: Push & { publicKey: string }): ReactNode {
  const own = useQuery({
    queryKey: ["subscription"],
    queryFn: async () => (await ownSubscription())?.endpoint ?? null,
  });
  const device = devices.find(({ endpoint }) => endpoint === own.data);
  const others = devices.length - (device ? 1 : 0);
  const set = useAction(
    (wanted: { shared: boolean } | null) => (wanted ? turnPushOn(publicKey, wanted.shared) : turnPushOff()),
    () => own.refetch(),
  );
  return (
    <>
      <div className="row">
        <p className="grow">
          {device
            ? "This device is told of your questions, within your hours and limits."
            : "This device gets no notifications."}
          {others > 0 && <small>They are on for {counted(others, "other device")}.</small>}
        </p>
        <Button
          icon={device ? BellOff : Bell}
          disabled={set.isPending}
          onClick={() => set.mutate(device ? null : { shared: false })}
        >
          {device ? "Turn off" : "Turn on"}
        </Button>
      </div>
      {device && (
        <label className="row">
          <input type="checkbox" checked={device.shared} onChange={() => set.mutate({ shared: !device.shared })} />
          <span className="grow">Also questions that anyone may answer, at any hour</span>
        </label>
      )}
      <Failure error={set.error} />
    </>
  );
}
