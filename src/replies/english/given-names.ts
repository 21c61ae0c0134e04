/** Common given names. A capital letter alone does not make a name of a word: "Void" and "Abgelehnt" have one too. */
export const GIVEN_NAMES: ReadonlySet<string> = new Set(
  `aaron abdul adam adrian ahmed aisha akira alan albert alberto alex alexander alexandra ali alice alicia alison
  amanda amelia amir amit amy ana anders andre andrea andreas andrew andy angela anil anita ann anna anne anthony
  antonio arjun arthur ashley barbara ben benjamin beth bill bob brad brandon brian bruce bruno camille carl carla
  carlos carmen carol caroline casey catherine charles charlie charlotte chen chloe chris christian christina christine
  christopher claire clara claudia colin craig dan dana daniel daniela dave david deborah deepak dennis diana diane
  diego dmitri donna doug dylan ed eduardo edward elena eli elizabeth ella ellen emily emma eric erik erin ethan eva
  evan fatima felix fernando fiona francesca francesco frank fred gabriel gary george giulia giuseppe grace graham
  greg hana hannah hans harry hassan heather helen henry hiroshi holly hugo ian ibrahim igor ines ingrid irina isabel
  isabella ivan jack jacob jake james jamie jan jane janet jason javier jay jean jeff jen jennifer jenny jeremy jess
  jessica jill jim jin jo joan joanna joe johan john jon jonas jonathan jordan jorge jose josé joseph josh joshua juan
  julia julian julie jun justin kai karen karim karl kate katherine katie keith kelly ken kenji kevin kim kumar kyle
  lars laura lauren lea leah lee leila lena leo li liam lily lin linda lisa liz louis louise luca lucas lucia lucy luis
  lukas luke manuel marc marco marcus margaret maria marie mario mark marta martin mary mateo matt matthew max maya
  megan mei melissa mia michael michelle miguel mike min mohamed mohammed monica morgan muhammad nadia nancy naomi
  natalia natalie nathan neha neil nick nicolas nicole nikhil nina noah nora olga oliver olivia omar oscar pablo paolo
  pat patricia patrick paul paula pedro pete peter phil philip pierre piotr pooja priya rachel rafael rahul raj ravi
  rebecca ricardo richard rick rita rob robert roberto robin roger rohan rosa ross ruth ryan sally sam samantha samuel
  sandra sanjay sara sarah scott sean sebastian sergei sharon simon sofia sophia sophie stefan stephanie stephen steve
  steven sue sunil susan sven tanya tara taylor ted teresa theo thomas tim tina todd tom tomas tony tyler valentina
  vanessa victor victoria vikram vincent wei wendy will william xavier yan yasmin yuki yusuf zach zara zoe`.split(
    /\s+/,
  ),
);
