// The position in the fight, and the controls that change it.
const BEAT_MS = 1300, WALK_MS = 280;
const poses = [];
const undo = []; // for each beat that has been applied, what it replaced
let order = [], at = -1, timer = null, frame = null;

function seek(goal) {
  for (; at < goal; at++) {
    const beat = beats[at + 1];
    undo.push({ order, poses: Object.keys(beat.poses).map((i) => [i, poses[i]]) });
    for (const [i, [x, y, health, band, fate, notes]] of Object.entries(beat.poses)) {
      poses[i] = { x, y, health, band, fate, notes };
    }
    if (beat.order.length) order = beat.order;
  }
  for (; at > goal; at--) {
    const before = undo.pop();
    for (const [i, pose] of before.poses) poses[i] = pose;
    order = before.order;
  }
}

// Wounds and deaths wait until everyone has arrived.
function walk(before, start, duration) {
  const done = (performance.now() - start) / duration;
  if (!(done < 1)) return drawBoard(beats[at], poses, poses, false);
  const eased = done * (2 - done);
  const places = before.map(({ x, y }, i) => ({ x: x + (poses[i].x - x) * eased, y: y + (poses[i].y - y) * eased }));
  drawBoard(beats[at], before, places, true);
  frame = requestAnimationFrame(() => walk(before, start, duration));
}

function show(wanted, smoothly = false) {
  const before = [...poses];
  seek(Math.min(Math.max(wanted, 0), beats.length - 1));
  const beat = beats[at];
  const walks = smoothly && !matchMedia("(prefers-reduced-motion)").matches
    && before.some(({ x, y }, i) => x !== poses[i].x || y !== poses[i].y);
  cancelAnimationFrame(frame);
  walk(before, performance.now(), walks ? WALK_MS / byId("speed").value : 0);
  showHeading(beat, poses, beat.phase === "ending" ? [] : order);
  showLegend(beat);
  showBands(poses);
  showRosters(poses);
  showNarration(at);
  byId("pointed").textContent = "";
  byId("scrubber").value = at;
  byId("scrubber").ariaValueText = `Round ${beat.round}, ${beat.title}`;
  byId("back").disabled = at === 0;
  byId("next").disabled = at === beats.length - 1;
}

function pause() {
  clearTimeout(timer);
  timer = null;
  byId("play").ariaLabel = "Play";
}

function play() {
  show(at === beats.length - 1 ? 0 : at + 1, at < beats.length - 1);
  if (at === beats.length - 1) return pause();
  timer = setTimeout(play, BEAT_MS / byId("speed").value);
  byId("play").ariaLabel = "Pause";
}

function go(wanted, smoothly) {
  pause();
  show(wanted, smoothly);
}

const opensRound = (k) => k <= 1 || beats[k].round !== beats[k - 1].round;

function nextRound(step) {
  let k = at + step;
  while (k > 0 && k < beats.length - 1 && !opensRound(k)) k += step;
  return k;
}

const toggle = () => (timer === null ? play() : pause());
const keys = {
  ArrowLeft: () => go(at - 1),
  ArrowRight: () => go(at + 1, true),
  ArrowUp: () => go(nextRound(-1)),
  ArrowDown: () => go(nextRound(1)),
  Home: () => go(0),
  End: () => go(beats.length),
  " ": toggle,
};
addEventListener("keydown", (event) => {
  const taken = event.target.matches(event.key === " " ? "button, select" : "select");
  if (taken || event.altKey || event.ctrlKey || event.metaKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});
byId("back").onclick = keys.ArrowLeft;
byId("next").onclick = keys.ArrowRight;
byId("play").onclick = toggle;
byId("speed").onchange = (event) => event.target.blur(); // so that the arrow keys step again
byId("scrubber").max = beats.length - 1;
byId("scrubber").oninput = (event) => go(event.target.valueAsNumber);
canvas.onpointermove = canvas.onpointerdown = (event) => showPointed(beats[at], poses, cellUnder(event));
byId("field").style.setProperty("--aspect", `${columns} / ${rows + 0.4}`);

showEdges();
fitBoard();
show(0);
new ResizeObserver(() => {
  fitBoard();
  drawBoard(beats[at], poses, poses, false);
}).observe(canvas);
