// The endings of mail in languages that have no rules of their own. People who answer in English keep their usual one.

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})[,.!]?$`, "iu");

export const OTHER_SIGN_OFF = anyOf(
  "(?:(?:med|de) )?(?:(?:venlige?|vennlig|bedste|beste|kærlig|mange) )?hilse(?:ne?r?)|mvh|vh|kh|dbh|tak",
  "(?:med )?(?:(?:vänliga?|bästa) )?hälsning(?:ar)?|vänligen|tack|takk",
  "(?:ystävällisin |parhain )?terveisin|kiitos",
  "pozdrawiam(?: serdecznie)?|pozdrowienia|z poważaniem|z wyrazami szacunku|s pozdravem|s pozdravom",
  "üdvözlettel|cu stimă|saygılarımla|iyi çalışmalar|με εκτίμηση|с уважением|з повагою",
);

export const OTHER_TAGLINE = anyOf(
  "(?:sendt fra min|skickat från min|wysłane z(?: mojego)?|odesláno z|lähetetty|отправлено с) (?:iphone|ipad)(?:'a|u|sta)?",
  "(?:hent|få|skaffa|hämta|sendt fra|skickat från) outlook (?:til|for|för) (?:ios|android)",
);
