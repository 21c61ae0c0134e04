import bash from "highlight.js/lib/languages/bash";
import go from "highlight.js/lib/languages/go";
import java from "highlight.js/lib/languages/java";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import { memo, type ReactNode } from "react";
import { keyed } from "../ui/bits.js";

const lowlight = createLowlight({ typescript, python, sql, bash, json, yaml, xml, go, rust, java });
lowlight.registerAlias({ typescript: ["js", "javascript", "jsx"], bash: ["shell"] });

type Token = ReturnType<typeof lowlight.highlight>["children"][number];

function draw(tokens: readonly Token[]): ReactNode {
  return keyed(tokens).map(([key, token]) =>
    token.type === "element" ? (
      <span key={key} className={String([token.properties.className].flat()[0])}>
        {draw(token.children)}
      </span>
    ) : (
      token.type === "text" && token.value
    ),
  );
}

/** The text in coloured spans. Colour is only ever added: a wrong guess at the language hides nothing. */
export default memo(function Highlight({ text, language }: { text: string; language?: string }): ReactNode {
  return draw(
    (language && lowlight.registered(language) ? lowlight.highlight(language, text) : lowlight.highlightAuto(text))
      .children,
  );
});
