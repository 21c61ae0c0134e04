const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

/** Or the rule that some put above a signature in its place. */
export const SIGN_OFF =
  /^(?:[-–—_]{2,}|—|(?:(?:thanks (?:and|&) )?(?:(?:best|kind|warm|many) )?(?:regards|wishes|thanks)|best|cheers|thank you|sincerely)[,.!]?(?: ?[🙂😊🎉])?)$/iu;

const DEVICE = `iPhone iPad Android Galaxy Samsung Pixel BlackBerry Huawei OnePlus Xiaomi Xperia Windows phone mobile Verizon
  T-Mobile AT&T Outlook Mail Gmail Yahoo AOL Proton ProtonMail Spark Sparrow Superhuman Thunderbird BlueMail TypeApp`;
const ABOUT_DEVICE = String.raw`${DEVICE} for an on iOS Mobile Mac Pro Ultra Phone [Ss]martphone [Dd]evice Wireless LTE [45]G
  secure email app [SAZ]?\d\d?`;
const oneOf = (words: string): string => `(?:${words.replace(/\s+/g, "|")})`;

/** A phone that is not listed is known by the word that follows its make and model. */
export const OTHER_DEVICE =
  /^Sent from my ((?:(?:\p{Lu}[\p{L}\d-]{0,14}|\d\d?) ){1,4})(?:[345]G|LTE|(?:[Ss]mart)?[Pp]hone|[Tt]ablet|[Dd]evice)\.?$/u;

/** What a mail app adds by itself, without its links. */
export const TAGLINE = new RegExp(
  String.raw`^(?:Sent (?:from|via|with|using) (?:my |the )?${oneOf(DEVICE)}(?:,? ${oneOf(ABOUT_DEVICE)}){0,8}|Get Outlook for (?:iOS|Android|Mac)|Please consider the environment before printing(?: this (?:e-?mail|message))?|Von meinem \w+ gesendet|Envoyé de mon \w+|Enviado desde mi \w+)\.?$`,
);

/** The words of job titles and departments. */
export const TITLE_WORDS = setOf(
  `accountant administrator adviser advisor agent analyst architect assistant associate attorney auditor bookkeeper
  buyer ceo cfo chair chief cio ciso cmo co consultant controller coo coordinator counsel cto deputy designer developer
  director editor engineer evp executive founder head junior lead leader manager managing officer owner partner
  president principal producer professor recruiter representative researcher scientist secretary senior specialist sr
  staff supervisor svp treasurer vice vp writer account accounting accounts administration affairs americas apac brand
  business care commercial communications compliance content corporate customer data department design development
  digital editorial emea engineering experience finance financial general global group growth hr human information
  infrastructure international it legal logistics management marketing media office operating operations payable payments payroll
  people planning platform procurement product program programme project public purchasing qa quality receivable
  regional relations reliability research resources risk sales security service services site software solutions
  strategy success supply chain support systems tax team technical technology treasury of and the at for phd mba cpa
  acca cfa pmp esq revenue clerk credit partnerships acquisition talent analytics learning cloud facilities investor
  linkedin twitter facebook instagram`,
);

export const PRONOUNS = /^\(?(?:he|she|they) ?\/ ?(?:him|her|them)(?: ?\/ ?\w{3,6})?\)?$/i;
/** What a client writes in the place of a picture, a mailing list's name, and the line that British companies must add. */
export const FOOTER =
  /^(?:\[(?:image: )?(?:\w+ )?(?:logo|signature|image\d*\.\w{3,4})\]|[a-z]+(?:-[a-z]+)+ mailing list|Registered in (?:England(?: (?:and|&) Wales)?|Scotland)[,.]?(?: (?:Company )?(?:No\.?|number):? ?(?:SC)?\d{6,8})?\.?)$/i;
/** A job title, and after it the employer's name. */
export const TITLE_AT = /^(.+?) (?:[|•·@]|at) (\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?)$/u;
export const COMPANY =
  /^(?:[\p{Lu}&][\p{L}&.'-]* ){0,4}(?:Ltd|Limited|Inc|LLC|LLP|PLC|plc|Corp|Corporation|Co|GmbH|AG|S\.?A|B\.?V|AB|Oy)\.?$/u;
export const CONTACT_LABEL =
  /^[📧📱📞☎🌐]\ufe0f? ?|^(?:[tmpefw]|tel|telephone|phone|mobile|mob|cell|direct|office|fax|e-?mail|web|website|linkedin)(?:[.:]+ ?| )/iu;
export const STREET =
  /^(?:\d{1,5}[A-Za-z]? (?:\p{Lu}\p{Ll}+ ){1,3}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Way|Drive|Boulevard|Blvd|Square|Place)\.?|(?:Suite|Floor) \d{1,4})$/u;
/** A town with a British postcode, or with an American state and ZIP code. */
export const TOWN = /^(?:\p{Lu}\p{Ll}+,? ){0,3}(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]{2} \d{5}(?:-\d{4})?)$/u;

export const NOTICE_START =
  /^\W{0,8}(?:(?:this|the information (?:contained )?in this|the contents? of this) (?:e-?mail|message|communication)|if you (?:are not|have received)|confidential(?:ity)?(?: notice)?:|disclaimer)/i;
export const NOTICE_PROOF =
  /(?:not|for) the intended recipient|received (?:it|this (?:e-?mail|message|communication)) in error/i;
/** Each sentence of a legal notice is about one of these. */
export const NOTICE_SUBJECT =
  /confidential|privileged|recipient|addresse[ed]|sender|virus|prohibited|unauthori[sz]ed|in error|disclaimer|liability|author\b|copies|environment/i;
export const NOTICE_WORDS = setOf(
  `a about above accept accepts access accompanying action addressed addressee addressees advise advised all also an
  and any anyone applicable are as at attached attachment attachments author be been before being by can cannot caused
  check checked communication company computer confidential confidentiality consider contact contain contained contains
  content contents copies copy copying damage delete deleted destroy disclaimer disclose disclosed disclosing disclosure
  disseminate dissemination distribute distributing distribution do does e else email emails entity environment error
  exclusively exempt expressed file files for forward forwarding from further has have hereby if immediately in
  including individual individuals information intended is it its kindly law legally liability mail material may
  message mistake must named necessarily no not note notice notified notify of on only opinions or original other
  otherwise permanently person persons please presence print printing privileged prohibited proprietary protected read
  receive received recipient recipients reliance rely reply represent retain return review s sender should sole solely
  strictly such system take taking that the then thereof these they this those to transmission transmitted unauthorised
  unauthorized under unlawful us use used views virus viruses which whom with without you your`,
);
