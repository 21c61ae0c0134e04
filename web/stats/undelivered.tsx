import type { ReactNode } from "react";
import { post } from "../base/api.js";
import { useAction, useLive } from "../base/queries.js";
import type { Delivery, List } from "../base/records.js";
import { counted } from "../base/words.js";
import { Button, Failure, Notice } from "../ui/bits.js";

/** One line for each channel that has given up on messages. */
export function Undelivered(): ReactNode {
  const { items = [], next } = useLive<List<Delivery> & { next: string | null }>("deliveries?status=failed").data ?? {};
  const replay = useAction((channel: string) => post("deliveries/replay", { channel }));
  return (
    <>
      {[...new Set(items.map(({ channel }) => channel))].map((channel) => {
        const failed = items.filter((delivery) => delivery.channel === channel);
        const again = (
          <Button disabled={replay.isPending} onClick={() => replay.mutate(channel)}>
            Send again
          </Button>
        );
        return (
          <Notice key={channel} tone="warn" action={again}>
            <b>{channel}</b> could not deliver {next && "at least "}
            {counted(failed.length, "message")}. <small>{failed[0]?.error}</small>
          </Notice>
        );
      })}
      <Failure error={replay.error} />
    </>
  );
}
