// The timeline: a lane for each person around the playhead, over a strip of the whole recording.
const NAMES = 120, AXIS = 18, ROW = 9;
const view = { start: 0, span: 60 };
const total = () => Math.max(data.duration, sound.duration || 0, 1);
const lanePeople = () => [...people, ...(!people.length || events.some((event) => !event.speaker) ? [null] : [])];
const laneFamilies = () => [...new Set(kinds.map((kind) => kind.family))].filter((family) => shownFamilies.has(family));
const laneHeight = () => Math.max(ROW * laneFamilies().length + 8, 24);
let shownFamilies = new Set();

function surface(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.box = (colour, ...place) => { pen.fillStyle = colour; pen.fillRect(...place); };
  return pen;
}

function drawLanes() {
  const now = sound.currentTime, span = Math.min(view.span, total()), width = $("lanes").clientWidth - NAMES;
  if (now < view.start || now > view.start + 0.9 * span) view.start = now - 0.3 * span;
  view.start = Math.max(Math.min(view.start, total() - span), 0);
  const lanes = lanePeople(), families = laneFamilies(), height = laneHeight(), bottom = height * lanes.length;
  const pen = surface($("lanes"), bottom + AXIS), x = (time) => NAMES + ((time - view.start) / span) * width;
  lanes.forEach((_, index) => pen.box("#f2f3f5", NAMES, index * height, width, height - 2));
  const step = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600].find((seconds) => span / seconds <= 12) ?? 7200;
  for (let time = Math.ceil(view.start / step) * step; time < view.start + span; time += step) {
    pen.box("#d5d8dd", x(time), 0, 1, bottom + 3);
    pen.fillStyle = "#596069";
    pen.fillText(clock(time, 0), x(time) + 3, bottom + 12);
  }
  for (const event of visible) {
    if (event.end < view.start || event.start > view.start + span) continue;
    const kind = kindOf(event), y = lanes.indexOf(event.speaker ?? null) * height + families.indexOf(kind.family) * ROW + 3;
    const place = [x(event.start), y, Math.max(x(event.end) - x(event.start), 2), ROW - 1];
    pen.globalAlpha = event.review === "rejected" ? 0.25 : 1;
    pen.box(kind.colour, ...place);
    pen.globalAlpha = 1;
    if (event.id === selected) pen.strokeRect(place[0] - 1.5, y - 1.5, place[2] + 3, ROW + 2);
  }
  pen.box("#1c2026", x(now), 0, 1.5, bottom);
  pen.box("white", 0, 0, NAMES, bottom + AXIS);
  pen.fillStyle = "#1c2026";
  lanes.forEach((person, index) => pen.fillText(person ?? "unknown", 0, (index + 0.5) * height + 3, NAMES - 8));

  const strip = surface($("overview"), 16), at = (time) => NAMES + (time / total()) * width;
  strip.box("#f2f3f5", NAMES, 0, width, 16);
  for (const event of visible) strip.box(kindOf(event).colour, at(event.start), 4, 1, 8);
  strip.strokeRect(at(view.start) + 0.5, 0.5, Math.max((span / total()) * width - 1, 2), 15);
  strip.fillStyle = "#596069";
  strip.fillText("whole recording", 0, 12);
}

const share = (click) => Math.max(click.offsetX - NAMES, 0) / (click.target.clientWidth - NAMES);

$("lanes").addEventListener("click", (click) => {
  const span = Math.min(view.span, total()), time = view.start + share(click) * span, reach = span / 250;
  const person = lanePeople()[Math.floor(click.offsetY / laneHeight())];
  const row = (event) => Math.abs((laneFamilies().indexOf(kindOf(event).family) + 0.5) * ROW + 3 - (click.offsetY % laneHeight()));
  const near = visible.filter((event) => (event.speaker ?? null) === person && event.start - reach <= time && time <= event.end + reach);
  if (near.length) select(near.sort((a, b) => row(a) - row(b))[0]);
  else seek(time);
});
$("overview").addEventListener("click", (click) => seek(share(click) * total()));
sound.addEventListener("play", function frame() {
  drawLanes();
  if (!sound.paused) requestAnimationFrame(frame);
});
for (const name of ["seeked", "loadedmetadata"]) sound.addEventListener(name, drawLanes);
new ResizeObserver(drawLanes).observe($("sound"));

function seek(time) {
  stopAt = null;
  sound.currentTime = Math.min(Math.max(time, 0), total());
  drawLanes();
}

function zoom(factor) {
  view.span = Math.min(Math.max(Math.min(view.span, total()) * factor, 4), total());
  view.start = sound.currentTime - 0.3 * view.span;
  drawLanes();
}
