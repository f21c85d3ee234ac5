// What the keys and the buttons do.
const NUDGE = 0.1;
const rounded = (seconds) => Math.max(Math.round(seconds * 1000) / 1000, 0);

function edit(fields) {
  const event = current();
  if (event) change(event.id, { ...fields(event), review: event.id[0] === "a" ? "added" : "changed" });
}

function judge(review) {
  const event = current();
  if (!event) return;
  change(event.id, { review: review === "accepted" && ["added", "changed"].includes(event.review) ? event.review : review });
  step(1);
}

function add() {
  const like = current() ?? kinds.find((kind) => kind.label === "verbal_listening"), start = rounded(sound.currentTime);
  selected = `a${work.added++}`;
  change(selected, { label: like.label, cue: like.cue ?? null, start, end: rounded(start + 0.5), speaker: null, addressee: null, review: "added" });
}

function nextPerson(role, event) {
  const choices = [...people.filter((person) => role === "speaker" || person !== event.speaker), null];
  const person = choices[(choices.indexOf(event[role] ?? null) + 1) % choices.length];
  const swapped = role === "speaker" && person && person === event.addressee;
  return { [role]: person, ...(swapped ? { addressee: event.speaker ?? null } : {}) };
}

const move = (by) => edit(({ start, end }) => ({ start: rounded(start + by), end: rounded(Math.max(start + by, 0) + end - start) }));
const startHere = ({ start, end }, now = rounded(sound.currentTime)) => ({ start: now, end: end > now ? end : rounded(now + end - start) });
const endHere = ({ start }) => ({ end: rounded(Math.max(sound.currentTime, start + NUDGE)) });

const COMMANDS = [
  [["j", "ArrowDown"], "Next", () => step(1)],
  [["k", "ArrowUp"], "Previous", () => step(-1)],
  [["r", "Enter"], "Replay", replay],
  [[" "], "Play or pause", () => (sound.paused ? play(sound.currentTime, null) : sound.pause())],
  [["a"], "Accept", () => judge("accepted")],
  [["x", "Delete"], "Reject", () => judge("rejected")],
  [["n"], "Add here", add],
  [["u"], "Undo", undo],
  [["s"], "Speaker", () => edit((event) => nextPerson("speaker", event))],
  [["t"], "To whom", () => edit((event) => nextPerson("addressee", event))],
  [[","], "Earlier", () => move(-NUDGE)],
  [["."], "Later", () => move(NUDGE)],
  [["i", "["], "Start here", () => edit(startHere)],
  [["o", "]"], "End here", () => edit(endHere)],
  [["ArrowLeft"], "1 s", () => seek(sound.currentTime - 1)],
  [["ArrowRight"], "1 s", () => seek(sound.currentTime + 1)],
  [["+", "="], "Zoom in", () => zoom(0.5)],
  [["-"], "Zoom out", () => zoom(2)],
];
const relabelling = () => kinds.map((kind, index) => [
  index < 9 ? [String(index + 1)] : [],
  kind.cue ?? words(kind.label),
  () => edit((event) => ({ label: kind.label, cue: kind.cue, ...(event.label === kind.label ? {} : { type_score: null }) })),
  kind,
]);

function drawButtons(bar, commands) {
  const names = { " ": "space", ArrowLeft: "←", ArrowRight: "→" };
  if (bar.children.length === commands.length && bar.dataset.key === workKey()) return;
  bar.dataset.key = workKey();
  bar.replaceChildren(...commands.map(([keys, title, onclick, kind]) => {
    const key = keys.slice(0, 1).map((first) => element("kbd", names[first] ?? first));
    return Object.assign(element("button", ...key, " ", ...(kind ? [swatch(kind)] : []), title), { onclick });
  }));
}

function refresh() {
  loadWork();
  drawList();
  drawSummary();
  drawButtons($("commands"), COMMANDS);
  drawButtons($("kinds"), relabelling());
  drawLanes();
  showSelected();
}

function switchMode() {
  const unnamed = mode.coder ? null : workKey(), blind = mode.blind;
  Object.assign(mode, { coder: $("coder").value.trim(), blind: $("blind").checked });
  if (unnamed && mode.coder && blind === mode.blind && !stored(workKey())) { // the first name signs the work so far
    store(workKey(), work);
    store(unnamed, null);
  }
  store(`dialogue-mode:${data.id}`, mode);
  [selected, undone] = [null, []];
  refresh();
}

function onEntry(input, list, known, tidy) {
  input.addEventListener("change", () => {
    const value = tidy(input.value.trim());
    if (value && !known().some((other) => other.toLowerCase() === value.toLowerCase())) work[list].push(value);
    input.value = "";
    saveWork();
  });
}

document.addEventListener("keydown", (press) => {
  const { target } = press, key = press.key.length === 1 ? press.key.toLowerCase() : press.key;
  if (target.matches("select, input:not([type=checkbox])")) {
    if (["Enter", "Escape"].includes(key)) target.blur();
    return;
  }
  if (target.matches("button, input, audio") && [" ", "Enter"].includes(key)) return;
  const commands = press.ctrlKey || press.metaKey ? [[["z"], "", undo]] : [...COMMANDS, ...relabelling(), [["d"], "", download]];
  const command = press.altKey ? null : commands.find(([keys]) => keys.includes(key));
  if (!command) return;
  press.preventDefault();
  command[2]();
});
// After the mouse has used a control, the keys must go on working.
document.addEventListener("click", ({ target, detail }) => { if (detail) target.closest("button, [type=checkbox]")?.blur(); });
for (const name of ["label", "person"]) $(`show-${name}`).addEventListener("change", ({ target }) => { if (target.matches(":hover")) target.blur(); });
window.addEventListener("storage", refresh); // another tab on the same page
window.addEventListener("beforeunload", (leaving) => { if (!$("unsaved").hidden) leaving.preventDefault(); });

$("coder").value = mode.coder;
Object.assign($("blind"), { checked: mode.blind, disabled: data.blind });
for (const name of ["coder", "blind"]) $(name).addEventListener("change", switchMode);
$("download").addEventListener("click", download);
onEntry($("new-label"), "labels", () => kinds.map((kind) => kind.label), (text) => text.toLowerCase().replace(/[\s_-]+/g, "_"));
onEntry($("new-person"), "people", () => [...people, "unknown"], (text) => text.replace(/\s+/g, " "));
refresh();
