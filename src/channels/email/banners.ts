const LONGEST_BANNER_LINES = 8;
const LONGEST_LINE = 600;
const LINK = /<?(?:https?:\/\/|mailto:)\S+|[^\s<>@]{1,80}@[^\s<>]{1,120}(?<![.,])/g;

const START =
  /^[\W_]{0,12}(?:caution|warning|attention|notice|alert|external|ext\b|this (?:e-?mail|message|is an external)|you don.t often|some people who|sie erhalten|vous n|no suele|u ontvangt|non si ricevono|(?:geralmente, )?você não|achtung|vorsicht)/iu;
/** It says where the mail came from, or that its sender is new. */
const PROOF =
  /external|outside|extern|außerhalb|extérieur|often get|nicht (?:oft|häufig)|pas souvent|suele recibir|niet vaak|ricevono spesso|costuma receber|não recebe/i;
/** It names the mail, or has a tag. "Warning: the external link is suspicious" may be about the question. */
const MAIL = /mail|message|sender|source|courrier|correo|messaggi|^[\W_]*(?:\w+\W+)?ext(?:ernal)?\s*(?:[^\w\s]|$)/im;
/** Each of its sentences is about one of these. */
const SUBJECT =
  /caution|warning|attention|notice|\bext\b|links?\b|liens|attachments|anhänge|phishing|suspicious|password|important|wichtig|belangrijk|achtung|vorsicht|before you click/i;
const WORDS = new Set(
  `a absolutely alert always an and any are as at attachment attachments attention aware be before believe button came
  can care careful caution cautious click clicking come comes company confirm contain content contents corporate
  credentials desk do domain don download downloading e email emails especially exercise expect expected expecting ext
  external externally extra files follow from get give has have help helpdesk id if important in information is it its
  know known learn link links mail mails malicious may message messages network never not notice of often on open
  opening or organisation organization originated originates our out outside password passwords people phishing please
  provide received recognise recognize reply replying report requests respond responding s safe security sender senders
  sent share some someone source sources sure suspicious system t take that the their them they think this to trust
  trusted unknown unless use user username verified verify warning was when who why with you your
  sie erhalten nicht oft häufig von erfahren warum dies wichtig ist weitere informationen achtung vorsicht diese stammt
  außerhalb der des organisation unternehmens externe externen einem absender klicken auf keine und öffnen anhänge es sei
  denn kennen den wissen dass inhalt sicher wenn oder
  vous n ne obtenez recevez pas souvent d de courriers la part à partir découvrez pourquoi cela ceci c est ce cet provient l
  extérieur cliquez sur les liens et ouvrez pièces jointes moins que si reconnaissez connaissez expéditeur
  no suele recibir correo correos electrónico electrónicos por qué esto importante descubra
  u ontvangt niet vaak van meer informatie over ontdek waarom dit belangrijk
  non ricevono spesso messaggi di posta elettronica da informazioni sul perché è scopri
  geralmente você não costuma receber recebe saiba isso é`.split(/\s+/),
);

/**
 * The lines without the warnings that mail gateways put at the top of a mail: on our letter as the person received it,
 * and on their reply as we receive it. Lines go only if every word of them is a word of such warnings, or they are
 * one of the `known` texts.
 */
export function withoutBanners(lines: readonly string[], known: readonly string[] = []): string[] {
  const texts = known.map((text) => wordsIn(text).join(" "));
  const kept: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const length = bannerLength(lines.slice(at, at + LONGEST_BANNER_LINES), texts);
    if (length === 0) kept.push(lines[at] ?? "");
    else at += length - 1;
  }
  return kept;
}

/** Whether the text has the subject of a gateway's warning or a legal notice, whatever its wording. */
export function isAboutMail(text: string): boolean {
  return PROOF.test(text) || /\b(?:e-?mails?|sender|recipient|virus\w*|spam|phishing|attachments|links)\b/i.test(text);
}

function bannerLength(lines: readonly string[], known: readonly string[]): number {
  const [first = ""] = lines;
  if (first.length > LONGEST_LINE) return 0;
  const opening = known.length > 0 ? wordsIn(first).join(" ") : "";
  if (!START.test(first) && !(opening && known.some((text) => text.startsWith(opening)))) return 0;
  for (let length = lines.length; length > 0; length--) {
    const run = lines.slice(0, length);
    if (
      run.some((line) => line.length > LONGEST_LINE) ||
      wordsIn(run.at(-1) ?? "").length + Number(endsInLink(run)) === 0
    )
      continue;
    const text = run.join("\n");
    if (known.includes(wordsIn(text).join(" ")) || isBanner(text)) return length;
  }
  return 0;
}

function endsInLink(lines: readonly string[]): boolean {
  return /aka\.ms\/LearnAboutSenderIdentification/.test(lines.at(-1) ?? "");
}

function isBanner(text: string): boolean {
  if (!PROOF.test(text.replaceAll("\n", " ")) || !MAIL.test(text)) return false;
  if (!wordsIn(text).every((word) => WORDS.has(word))) return false;
  // A wrapped sentence goes on in lower case.
  const sentences = text.replace(LINK, " ").split(/[.!](?:\s|$)|\n(?=\s*[\p{Lu}\n])/u);
  return sentences
    .map((sentence) => sentence.replaceAll("\n", " "))
    .every((sentence) => wordsIn(sentence).length === 0 || SUBJECT.test(sentence) || PROOF.test(sentence));
}

function wordsIn(text: string): string[] {
  return (
    text
      .replace(LINK, " ")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+|[?\p{Extended_Pictographic}](?<!⚠)/gu) ?? []
  );
}
