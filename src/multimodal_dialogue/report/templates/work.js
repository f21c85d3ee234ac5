// A coder's work: their changes to the model's events, kept in the browser until they are downloaded.
const data = JSON.parse($("data").textContent);
const refused = new Map(); // what the browser would not keep
const stored = (key, otherwise) => {
  if (refused.has(key)) return refused.get(key) ?? otherwise;
  try { return JSON.parse(localStorage.getItem(key)) ?? otherwise; } catch { return otherwise; }
};
const store = (key, value) => {
  try { localStorage.setItem(key, JSON.stringify(value)); } catch {
    refused.set(key, value);
    $("unsaved").hidden = false;
  }
};
const mode = stored(`dialogue-mode:${data.id}`, { coder: "", blind: false });
mode.blind ||= data.blind;
const workKey = () => `dialogue-work:${data.id}:${mode.blind}:${mode.coder}`;
let work, events, kinds, people, selected = null, undone = [];

function loadWork() {
  work = stored(workKey(), { changes: {}, labels: [], people: [], added: 0 });
  const byId = new Map(mode.blind ? [] : data.result.events.map((event, index) => [`m${index}`, event]));
  for (const [id, change] of Object.entries(work.changes)) byId.set(id, { ...byId.get(id), ...change });
  events = [...byId].map(([id, event]) => ({ ...event, id })).sort((a, b) => a.start - b.start);
  kinds = [...data.kinds, ...work.labels.map((label) => ({ label, cue: null, family: label, colour: data.otherColour }))];
  people = [...data.people, ...work.people];
}

function saveWork() {
  store(workKey(), work);
  refresh();
}

function change(id, fields) {
  undone.push([id, work.changes[id]]);
  work.changes[id] = { ...work.changes[id], ...fields };
  saveWork();
}

function undo() {
  if (!undone.length) return;
  const [id, before] = undone.pop();
  if (before) work.changes[id] = before;
  else delete work.changes[id];
  selected = id;
  saveWork();
}

const current = () => events.find((event) => event.id === selected);
const kept = () => events.filter((event) => event.review !== "rejected");
const kindOf = (event) => kinds.find((kind) => kind.label === event.label);
const words = (label) => label.replaceAll("_", " ");
const titleOf = (event) => words(event.label) + (event.cue ? ` (${event.cue})` : "");

function clock(seconds, digits = 1) {
  const total = Number(seconds.toFixed(digits)), minutes = Math.floor(total / 60);
  const rest = (total % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0");
  return (minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`) + `:${rest}`;
}

function download() {
  const plain = ({ id, ...event }) => event;
  const used = new Set(kept().map((event) => kindOf(event).family));
  const coded = kinds.filter((kind) => used.has(kind.family) && !["unscored", "interruption"].includes(kind.label));
  const analysed = [...new Set([...data.result.analysed, ...coded.map((kind) => kind.label)])];
  const file = {
    ...data.result,
    analysed,
    not_analysed: Object.fromEntries(Object.entries(data.result.not_analysed).filter(([label]) => !analysed.includes(label))),
    coder: mode.coder || null,
    blind: mode.blind,
    events: kept().map(plain),
    rejected: events.filter((event) => event.review === "rejected").map(plain),
  };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(file, null, 2)], { type: "application/json" }));
  link.download = `${data.stem}.events.json`;
  link.click();
}
