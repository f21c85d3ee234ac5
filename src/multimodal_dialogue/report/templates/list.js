// The list of events and its filters. Only the rows that change are made again, so thousands stay quick.
const BEFORE = 3, AFTER = 1.5; // seconds played around an event
const rows = new Map();
let visible = [];

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function swatch(kind) {
  const made = element("span");
  made.className = "swatch";
  made.style.background = kind.colour;
  return made;
}

function offer(select, choices) {
  const options = [["all", ""], ...choices], state = JSON.stringify(options), before = select.value;
  if (select.dataset.state === state) return;
  select.dataset.state = state;
  select.replaceChildren(...options.map((option) => new Option(...option)));
  select.value = options.some(([, value]) => value === before) ? before : "";
}

function rowOf(event) {
  const cells = [clock(event.start), clock(event.end), titleOf(event), event.speaker ?? "unknown", event.addressee ?? "unknown",
    event.score?.toFixed?.(2) ?? "", event.review ?? ""];
  if (!rows.has(event.id)) rows.set(event.id, Object.assign(element("tr"), { onclick: () => select({ id: event.id }) }));
  const row = rows.get(event.id);
  if (row.state !== cells.join("\n")) {
    row.state = cells.join("\n");
    row.replaceChildren(...cells.map((cell, index) => element("td", ...(index === 2 ? [swatch(kindOf(event))] : []), cell)));
  }
  const classes = `${event.review ?? ""} ${event.id === selected ? "selected" : ""}`;
  if (row.className !== classes) row.className = classes;
  return row;
}

function drawList() {
  const labels = new Set([...data.result.analysed, ...events.map((event) => event.label)]);
  shownFamilies = new Set(kinds.filter((kind) => labels.has(kind.label)).map((kind) => kind.family));
  offer($("show-label"), [...labels].map((label) => [words(label), label]));
  offer($("show-person"), lanePeople().map((person) => [person ?? "unknown", JSON.stringify(person)]));
  const [label, person, least] = ["label", "person", "score"].map((name) => $(`show-${name}`).value);
  const passes = (event) => (!label || event.label === label) && (!person || JSON.stringify(event.speaker ?? null) === person)
    && (event.score ?? 1) >= Number(least) && !($("show-open").checked && event.review);
  visible = events.filter((event) => event.id === selected || passes(event)); // an event stays while it is being changed
  const body = $("list").tBodies[0], wanted = visible.map(rowOf), keep = new Set(wanted);
  for (const row of [...body.children]) if (!keep.has(row)) row.remove();
  let next = body.firstChild;
  for (const row of wanted) {
    if (row === next) next = row.nextSibling;
    else body.insertBefore(row, next);
  }
  $("empty").hidden = visible.length > 0;
  $("shown").textContent = `${visible.length} shown`;
  $("progress").textContent = `${events.filter((event) => event.review).length} of ${events.length} checked`;
}

function showSelected() {
  const row = rows.get(selected)?.getBoundingClientRect(), frame = $("scroller").getBoundingClientRect();
  if (row?.height) $("scroller").scrollTop += Math.min(row.top - frame.top - 2 * row.height, 0) + Math.max(row.bottom - frame.bottom + row.height, 0);
}

function select(event) {
  if (!event) return;
  selected = event.id;
  replay();
  refresh();
}

function replay() {
  const event = current();
  if (event) play(event.start - BEFORE, Math.min(event.end, event.start + 6) + AFTER);
}

function step(by) {
  const index = visible.findIndex((event) => event.id === selected);
  select(index < 0 ? visible.find((event) => event.start >= sound.currentTime) ?? visible[0] : visible[index + by]);
}

for (const name of ["label", "person", "score", "open"]) {
  $(`show-${name}`).addEventListener("input", () => { selected = null; refresh(); });
}
