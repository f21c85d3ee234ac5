// The summary per person, counted again after every change. `summarize` says which cells stay empty.
function drawSummary() {
  const scored = kept().filter((event) => event.label !== "unscored");
  const labels = new Set([...data.result.analysed, ...scored.map((event) => event.label)]);
  const standard = ["interruption", ...kinds.map((kind) => kind.label)].filter((label) => label !== "unscored");
  const columns = [...new Set(standard)].filter((label, index) => index < 5 || labels.has(label));
  const addressed = (label) => columns.indexOf(label) < 5 || scored.some((event) => event.label === label && event.addressee);
  const sides = (label) => (addressed(label) ? ["made", "received"] : ["made"]);
  const line = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  const titles = line("th", ["", "", "", ...columns.map((label) => (label === "interruption" ? "all interruptions" : words(label)))]);
  columns.forEach((label, index) => (titles.cells[index + 3].colSpan = sides(label).length));

  const body = lanePeople().map((person) => {
    const times = Object.hasOwn(data.result.people, person) ? data.result.people[person] : {};
    const empty = data.emptySummary.find((row) => row.person === person);
    const cells = columns.flatMap((label) => sides(label).map((side) => {
      const role = side === "made" ? "speaker" : "addressee";
      const own = scored.filter((event) => (event[role] ?? null) === person && [event.label, kindOf(event).family].includes(label));
      const analysed = kinds.some((kind) => [kind.label, kind.family].includes(label) && data.result.analysed.includes(kind.label));
      if (!own.length && person === null && side === "received") return "";
      if (!own.length && !(empty && `${label}_${side}` in empty ? empty[`${label}_${side}`] === 0 : analysed)) return "";
      const seconds = side === "received" ? times.talk_time : label === "nonverbal_listening" ? times.listening_in_view : times.others_talk_time;
      return own.length + (seconds ? ` (${((60 * own.length) / seconds).toFixed(1)})` : "");
    }));
    return line("td", [person ?? "unknown", times.talk_time == null ? "" : clock(times.talk_time, 0), times.turns ?? "", ...cells]);
  });
  $("summary").replaceChildren(titles, line("th", ["Person", "Talk", "Turns", ...columns.flatMap(sides)]), ...body);
}
