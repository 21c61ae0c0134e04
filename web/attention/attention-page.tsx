import type { ReactNode } from "react";
import { setParams, usePlace } from "../base/router.js";
import { Tabs } from "../ui/bits.js";
import { Page } from "../ui/page.js";
import { DecidedAlone } from "./decided-alone.js";
import { Problems } from "./problems.js";

const VIEWS = { "": "Needs an admin", decided: "Decided without a person" };

export function AttentionPage(): ReactNode {
  const { show = "" } = usePlace().params;
  return (
    <Page title="Attention" lead="What is stuck, and what was decided with nobody looking.">
      <Tabs label="Show" value={show} options={VIEWS} onChange={(value) => setParams({ show: value })} />
      {show === "decided" ? <DecidedAlone /> : <Problems />}
    </Page>
  );
}
