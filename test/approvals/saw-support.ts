/** Content whose marks and indentation Markdown would take for its own. */
export const LITERAL = [
  "echo `whoami` # tidy",
  ">500 EUR needs sign-off",
  "LIKE '_a_'",
  "--- a/pay.py\n+++ b/pay.py\n@@ -1,2 +1,2 @@\n if approved:\n-    pay(9)\n+    pay(9000)",
];

/** Text that would be drawn as something else, and how it has to be shown. */
export const HIDDEN = "pay \u200f900 \u200f000 \u200f001 a\u200bb c\u2060d e\u061cf g\ufe01h";
export const HIDDEN_SHOWN = "pay \\u200f900 \\u200f000 \\u200f001 a\\u200bb c\\u2060d e\\u061cf g\\ufe01h";

/** Ordinary writing, most of which has invisible characters in it. */
export const REAL = {
  Arabic: "ادفع 900 ريال في 30\u200f/12\u200f/2026",
  Hebrew: "שלם 900 \u200f₪ עבור C++\u200e היום!\u200f",
  Persian: "می\u200cخواهم نامه\u200cها را بفرستم",
  Hindi: "क्\u200dष और क्\u200cष",
  Sinhala: "ශ්\u200dරී ලංකා",
  Malayalam: "അവന്\u200d വന്നു",
  Thai: "ภาษา\u200bไทย",
  Japanese: "葛\u{e0100}飾区",
  emoji: "👩🏽\u200d💻 ❤\ufe0f 🏳\ufe0f\u200d🌈 1\ufe0f\u20e3 🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
};

export const CORRECTION = { by: "agent", role: "asker", text: "CORRECTION: 90,000, not 9,000" } as const;
