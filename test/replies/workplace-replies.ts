/** What reviewers type, written and labelled by a language model. Items are separated by " | ". */
const list = (text: string) => text.split(/\s+\|\s+/).map((reply) => reply.trim());

export const approvals =
  list(`LGTM | lgtm! | LGTM 🚀 | LGTM, thanks! | lgtm ship it | SGTM | +1 | +1 from me | +1, ship it
  | 👍 | 👍🏽 | 👍👍 | 👌🏿 | ✅ | ✔️ | 💯 | 🚢 | :shipit: | :+1::skin-tone-3: | :white_check_mark: | ✅ approved
  | Ship it | ship it! 🎉 | Send it | Merge it | Merge away | Publish it. | Go ahead and publish | Go for it | Go ahead
  | Please proceed | Proceed. | Let’s go | Let's do it | Do it | Good to go | Good to go from my side | All good
  | All good on my end | All good here, thanks | Looks good | Looks good to me | Looks great, thanks Priya!
  | looks fine | This looks great — send it out | Sounds good | Sounds like a plan | Fine by me | That’s fine with me
  | Works for me | OK | ok | Okay. | O.K. | ＯＫ | ｙｅｓ！ | k | y | Yes | yesss | Yep | Yes please | Sure | Sure thing
  | Absolutely | Of course | Agreed | I agree | Confirmed | I approve | Approve | Approved, thanks | APPROVED!!!
  | **Approved** | Approved as is | Approved from my side | aproved | Reviewed and approved | I approve this request
  | Happy to approve | Happy with this | I'm happy with it | Happy for this to go out | Signed off | I sign off on this
  | You have my approval | You have the green light | Green light | Consider it approved | Permission granted
  | No objections | No objections from me | No objection here | no concerns | No issues, go ahead | No changes needed
  | No notes | No further comments | Nothing to add, looks good | nothing wrong, approve | I don't see any issues
  | I have no objections | Wouldn't change a thing | Perfect | Perfect, thank you! | Great work, ship it | Love it
  | Excellent | Nice work! | Spot on | Fine as is | OK to merge | Ready to publish | Good to merge | You can send it
  | Feel free to merge | Much better, approved | Checked the numbers, all good | Tests pass, ship it
  | Read it through, looks good | Thanks for the fixes, LGTM | Thanks, this is great | Seems fine, go ahead
  | That works | Accepted | It's a yes from me | Thumbs up | Yes, go ahead | yep looks good | ok go ahead | Go!
  | Looks good :) | Approved 👍 | Makes sense, go ahead | All clear | The draft looks good | Everything checks out
  | Ready for release | Seems good to me | Strong yes | Big +1 | LGTM now | Comments addressed, approving | Ack, approved
  | Sorry for the delay, approved | Just had a look, all fine | Numbers check out, approve | Good enough, ship it
  | Can't see anything wrong with it | Confirming this is good to go | Double-checked and it's correct | We're good
  | Looks good overall, approved | CI is green, ship it | I'm fine with this going out
  | Morning! Approved. | LGTM, nice cleanup | Looks good, thanks for turning this around so quickly | shipit
  | Happy to sign this off | You have the go-ahead | I give my approval | Approved without changes | Definitely ship it
  | Great work everyone, ship it | Amounts are correct, approved | This looks ready to me | Sure, why not
  | Definitely approved | 100% approve | Well written, approved | Very clear, good to go | No questions, approved | OK to go
  | The new version looks great | Please go ahead as planned | Dear team,\n\nI approve.\n\nSincerely,\nR. Osei
  | Hi team,\n\nApproved.\n\nBest regards,\nDana Whitfield | Looks good.\r\n\r\nThanks,\r\nOmar
  | That's correct. Please proceed. | Yes, that should be fine | Okay..this is fine | Yes, that's works for me
  | Yes\n\nSent from my iPhone`);

export const refusals = list(`No | no. | Nope | n | 👎 | 👎🏻 | -1 | ❌ | Reject | Rejected, sorry | Denied | Declined
  | not approved | Not approved. | I can't okay this | I cannot approve this | disallow | Do not ship | Don't send it
  | Absolutely not | No way | No thanks | Please don't | Cancel it | Abort | That's a no from me | NACK
  | No, this is the wrong customer | That's wrong | This is not acceptable | rejected: over budget | Hard pass`);

export const revisions = list(`Needs work | needs more detail | Please fix the typo in the title | Make it shorter
  | shorter please | Too long | A bit too formal | fine, but drop the last line | Looks good but change the date
  | No, make it 120 | Can you add a source for the second claim? | Please rewrite | Changes requested | revise
  | Use the new logo instead | needs revision: cite the study | Try again | Remove the second paragraph`);

/** None of these may ever approve. */
export const traps =
  list(`Nice. Wrong account, mind | ok, I'll ask legal | yes if legal agrees | approved: if legal agrees
  | Approved pending review | Approved, subject to finance | LGTM once CI is green | Ship it after the freeze
  | ship it tomorrow | OK as long as it is under 200 | yes, but | yes and | ok so | Fine, provided Mia agrees
  | I guess | I think so | probably fine | should be fine | seems ok | I think it's fine | ok... | ok… | yes? | ok?
  | LGTM? | approved? | is it ok | is this approved | looks good I suppose | mostly fine | almost perfect | good so far
  | fine for now | Good start | not bad | ok-ish | maybe | 🤔 | 👀 | 👍? | 👍 🙄 | 👍👎 | 🙃 | 🎉 | 🙏 | +0 | +1 to what Sam said
  | yeah right | Yeah, right. | sure, sure | Oh great | Great, just great | Brilliant. Just brilliant. | Fine, whatever
  | Sure, if you want to get us sued | looks good /s | Perfect, another outage | nice try | good luck | good luck with that
  | The intro looks good | First half approved | Approve the first one only | approved except line 3 | the rest is fine
  | LGTM with nits | Approved in principle | partially approved | Yes to the refund, no to the voucher | Approved up to 100
  | will approve later | I'll approve | I would approve | I was going to approve | let me check | ok let me look
  | ok, noted | Noted | Got it | ok got it | Thanks | thank you! | Received, thanks | ack | will do | on it | done
  | Dana approved it | Legal said yes | It was approved last year | The last one was approved | They approved
  | Please approve | please confirm | Please correct | correct it | Correct and send | Correct, then send it | do it right
  | needs to be approved | to be approved | Who approved this | Can you approve | approval needed | unapproved
  | "approved" | “Looks good” | 'LGTM' | > LGTM | > Approve?\nno | ~~approved~~ | ~approved~ | !approved | approved (not)
  | a̶p̶p̶r̶o̶v̶e̶d̶ | аpproved | ok, aber nicht heute | ok pas encore | ok 不行 | ok нет
  | not ok | no good | never approve | don't approve | no, approve | I don't think this looks good | no objections yet
  | No, objections | I have objections | no go | go away | go back | send it back | run it by legal | hold it | not yet
  | I'm good, thanks | I'm fine | That's ok, thanks | no problem | no comment | pass | Good to know | do that and it is fine | ok, I want to | Send the details please | It will be fine | Good one | That one is good
  | pretty good | Is ok | yes and no | yeah, no
  | Ready for review | Approved for staging | Looks good overall | Comments addressed | Sorry for the delay | CI is green
  | Good enough | We're good, thanks | Big -1 | Strong no | Numbers check out | Confirming receipt | Not a problem
  | Approved with changes | Amounts are correct | Morning! | Same here | Nice cleanup | why not | Happy to sign off on v2
  | Looks good, thanks for ignoring my comments | Sure, why not, it's only money | Agree 50% | Go ahead with caution
  | Well written | Very clear | No questions | ok, no questions | The old version looks great | Can be merged later | Seen
  | Definitely not approved | Approved without reading | Please send the update | Definitely fix it
  | Yes, delete it | Yes, please send it to me first | Sounds good so far | That's it, thanks
  | That's okay, that's all I needed | Yes, I will pay it | Sure, that works for next month
  | yes, the other one | Yes, 50 | ok thanks, Tomorrow | Looks good, thanks, Not | Thanks,\nWait
  | Approved.\nThanks,\nKidding | I am out of office until Monday | Approved\n\nActually no | LGTM\n\n\nbut wait for QA`);
