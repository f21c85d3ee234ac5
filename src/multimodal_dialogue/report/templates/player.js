// The sound, with the picture following it.
const $ = (id) => document.getElementById(id);
const sound = $("sound"), picture = $("picture");
let stopAt = null;

function play(start, end) {
  sound.currentTime = Math.max(start, 0);
  stopAt = end;
  sound.play().catch(() => {}); // refused when there is nothing to play, or the next event comes first
}

function followSound() {
  if (stopAt !== null && sound.currentTime >= stopAt) {
    sound.pause();
    stopAt = null;
  }
  if (picture.hidden) return;
  if (Math.abs(picture.currentTime - sound.currentTime) > (sound.paused ? 0.02 : 0.2)) picture.currentTime = sound.currentTime;
  picture.playbackRate = sound.playbackRate;
  if (sound.paused) picture.pause();
  else picture.play().catch(() => {});
}

{
  const media = JSON.parse($("media").textContent);
  for (const name of ["timeupdate", "seeked", "play", "pause"]) sound.addEventListener(name, followSound);
  sound.addEventListener("pause", () => { if (sound.paused) stopAt = null; });
  sound.addEventListener("error", () => { $("choose").hidden = false; });
  picture.addEventListener("loadedmetadata", () => { picture.hidden = !picture.videoWidth; });
  picture.addEventListener("error", () => { $("choose").hidden = false; });
  $("choose").addEventListener("change", ({ target }) => {
    picture.src = URL.createObjectURL(target.files[0]);
    if (!media.sound) sound.src = picture.src;
    $("choose").hidden = true;
    target.blur();
  });
  if (media.sound) {
    const text = atob(media.sound), bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    sound.src = URL.createObjectURL(new Blob([bytes], { type: "audio/mpeg" }));
    $("choose").firstChild.textContent = "The video is not where it was. Choose it: ";
  } else if (media.link) sound.src = "./" + media.link;
  else $("choose").hidden = false;
  if (media.link) picture.src = "./" + media.link;
}
