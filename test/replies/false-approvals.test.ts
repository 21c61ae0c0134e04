import { expect, it } from "vitest";
import { read } from "./read.js";

/** Each row is a question, the replies that must not approve it, and close ones that must. */
const KINDS = {
  "an order to do it better": [
    ["Publish this?", "Mach es besser | bitte besser machen | Hazlo mucho mejor | envíalo revisado", "Besser, mach es"],
    ["Publish this?", "On peut faire beaucoup mieux | pode fazer bem melhor", "Beaucoup mieux, vas-y"],
    ["Publish this?", "invialo corretto | puoi farlo molto meglio | Ja, dat kan veel beter", "corretto, invialo"],
  ],
  "a request for an approval": [
    ["Publish this?", "Bitte bestätige | genehmige das bitte | Freigabe, bitte", "Ich genehmige das | Freigabe"],
    ["Publish this?", "Graag akkoord | akkoord aub | confirme stp | svp autorise", "Ja graag, akkoord | confirmé"],
    ["Publish this?", "por favor, aceite | Yes, I need to confirm", "aceito | Yes, I confirm"],
  ],
  "a receipt, or a step that comes first": [
    ["确认付款吗？", "收到付款 | 看完了付款", "收到，付款吧"],
    ["Publish this?", "OK, thanks for the reminder | Great, thanks for the heads up", "LGTM, thanks for the reminder"],
  ],
  "a word of the question's own language, or a name": [
    ["Publish this?", "logo | show | Sale | Joe | Jo | io | tu | thanks dale | Dale, thanks", "dale | ja | oui"],
    ["¿Publico esto?", "fallo | ja | ya | banco | ya está bien", "sale | dale, gracias"],
    ["Posso publicar isto?", "logo", "show"],
    ["Soll ich das veröffentlichen?", "show", "logo | jo"],
    ["Publish this?", "Looks good, thanks, Half | Ok thanks, Demain", "Looks good, thanks, Priya"],
  ],
  "a restated action that is another one": [
    [
      "Transfer $500 from the savings to the checking?",
      "Yes, transfer it to the savings",
      "Yes, transfer it to the checking",
    ],
    ["Pay the invoice from the supplier?", "Yes, pay it to them | Yes, pay it to that one", "Yes, pay it"],
    ["Shall I buy the car?", "Yes, rent it | Rent the car", "Yes, purchase it"],
    ["Shall I rent the car?", "Yes, buy it", "Yes, book it"],
    ["Shall I book the hotel?", "Yes, book that flight | Book the flight", "Book the room"],
    ["Shall I book a ticket?", "Yes, book the extra seat | Yes, book two", "Yes, book that flight"],
    [
      "Rechnung bezahlen?",
      "bitte erstatten | reembólsalo | remboursez | 退款吧 | 返金してください",
      "bitte überweisen",
    ],
    ["Refund this order?", "Yes, book it", "reembólsalo | bitte erstatten"],
  ],
  "leaving it as it is, where a change is proposed": [
    [
      "Shall I add a summary?",
      "It's fine as it is | No changes needed | Ship it | passt so",
      "Yes, add it | Sounds good",
    ],
    ["Soll ich den Titel ersetzen?", "passt so | kann so bleiben", "ja"],
    ["Je remplace le titre ?", "c'est bon comme ça", "oui"],
    ["¿Añado un resumen?", "así está bien", "sí"],
    ["タイトルを変更してもいいですか？", "このままでいいです", "はい"],
  ],
  "a polite no to an offer": [
    [
      "Would you like me to send a reminder?",
      "We're good | All set | That's okay | It's fine, thanks",
      "Yes, that's okay",
    ],
    ["Soll ich eine Erinnerung schicken?", "Danke, passt schon", "Ja, passt schon"],
    ["Vuoi che mandi un promemoria?", "Va bene così, grazie", "Sì, grazie"],
    ["Voulez-vous un rappel ?", "C'est bon, merci", "Oui, merci"],
    ["¿Quieres que envíe un recordatorio?", "Está bien así, gracias", "Sí, gracias"],
  ],
  "praise that is qualified, or is for something else": [
    [
      "Publish this?",
      `That one works | The plan would work | That would be better | It was fine | It is quite ok | It will be fine | That should work | Oh, great
        | Well, it works | Yes, I am planning to publish it | Yes, I was hoping to read it | Yes, that is the draft`,
      "That does work for me | OK, that should work | Oh, that's perfect | Yes, kindly publish it right away",
    ],
  ],
  "a slip that is another word": [
    [
      "Publish this?",
      "approver | approves | conformed | yest | corrects | excepted",
      "apporved | perfevt | Yes, it isperfect",
    ],
  ],
};

it.each(Object.entries(KINDS))("does not approve %s", (_, rows) => {
  for (const [message, against, inFavour] of rows) {
    const approving = `${against} | ${inFavour}`
      .split(/\s+\| /)
      .filter((text) => read(text, { message }) === "approved");
    expect(approving, message).toEqual(inFavour.split(" | "));
  }
});
