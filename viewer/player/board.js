// The map, on a canvas. Lengths are in cells.
const { stage, beats, look } = JSON.parse(document.getElementById("replay").textContent);
const { colours } = look;
const cast = stage.cast.map(([name, token, side, most]) => ({ name, token, side, most }));
const [columns, rows] = [stage.rows[0].length, stage.rows.length];
const canvas = document.getElementById("board");
const terrain = document.createElement("canvas");
const grid = { left: 0, top: 0, cell: 0 };
let pen;

const stateOf = (pose) => look.states[pose.fate];
const healthTone = (share) => (share > 0.5 ? "heal" : share > 0.25 ? "note" : "harm");
const sideColour = (i) => colours[`side${cast[i].side}`];

function takePen(surface) {
  const scale = grid.cell * devicePixelRatio;
  pen = surface.getContext("2d");
  pen.setTransform(scale, 0, 0, scale, grid.left * devicePixelRatio, grid.top * devicePixelRatio);
}

function box(x, y, width, height, colour, bend) {
  pen.fillStyle = colour;
  if (bend * grid.cell < 1) return pen.fillRect(x, y, width, height);
  pen.beginPath();
  pen.roundRect(x, y, width, height, bend);
  pen.fill();
}

// Browsers refuse very small fonts, so text is set large and scaled down.
function write(text, x, y, size, colour) {
  pen.save();
  pen.translate(x, y);
  pen.scale(size / 20, size / 20);
  pen.fillStyle = colour;
  pen.fillText(text, 0, 1);
  pen.restore();
}

function fitBoard() {
  const { width, height } = canvas.getBoundingClientRect();
  const headroom = 12; // pixels, for a word over someone in the top row
  grid.cell = Math.max(Math.min(width / columns, (height - headroom) / rows, 110), 0);
  grid.left = (width - grid.cell * columns) / 2;
  grid.top = (height + headroom - grid.cell * rows) / 2;
  terrain.width = canvas.width = Math.max(width * devicePixelRatio, 1);
  terrain.height = canvas.height = Math.max(height * devicePixelRatio, 1);
  takePen(terrain);
  box(0, 0, columns, rows, colours.floor, 0);
  stage.rows.forEach((row, y) => [...row].forEach((symbol, x) => {
    if ((x + y) % 2 && grid.cell >= 4) box(x, y, 1, 1, colours.tile, 0);
    if (symbol === "#") box(x + 0.03, y + 0.03, 0.94, 0.94, colours.wall, 0.11);
    if (symbol === "o") box(x + 0.14, y + 0.3, 0.72, 0.4, colours.cover, 0.11);
  }));
}

function outline(points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.closePath();
}

function shape(side, x, y, radius) {
  const reach = radius * 1.25;
  if (side) return outline([[x, y - reach], [x + reach, y], [x, y + reach], [x - reach, y]]);
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawToken(i, pose, [x, y], acting) {
  const { side, token } = cast[i];
  const hollow = pose.band > 0 || stateOf(pose) !== "in";
  pen.lineWidth = hollow ? 0.05 : 0.035;
  if (acting) {
    pen.strokeStyle = colours.ink;
    shape(side, x, y, 0.43);
    pen.stroke();
  }
  pen.fillStyle = hollow ? colours.floor : sideColour(i);
  pen.strokeStyle = hollow ? sideColour(i) : colours.paper;
  shape(side, x, y, 0.36);
  pen.fill();
  if (hollow || grid.cell >= look.lettered) pen.stroke();
  if (grid.cell >= look.lettered) write(token, x, y, token.length < 3 ? 0.33 : 0.24, pen.strokeStyle);
}

function drawGrave(i, [x, y]) {
  pen.strokeStyle = `${sideColour(i)}70`;
  pen.lineWidth = 0.07;
  pen.beginPath();
  for (const slope of [0.17, -0.17]) {
    pen.moveTo(x - 0.17, y - slope);
    pen.lineTo(x + 0.17, y + slope);
  }
  pen.stroke();
}

function drawStar(x, y) {
  pen.fillStyle = colours.note;
  outline(Array.from({ length: 10 }, (_, k) => {
    const [turn, radius] = [(k * Math.PI) / 5, k % 2 ? 0.135 : 0.3];
    return [x + radius * Math.sin(turn), y - radius * Math.cos(turn)];
  }));
  pen.fill();
}

// It keeps to one side, so that two who strike at each other show two arrows.
function drawArrow([stroke, i, x0, y0, x1, y1]) {
  const { width, dash, colour } = look.strokes[stroke];
  if (stroke === "trail" && grid.cell < look.lettered) return; // in a crowd it is only a blur
  const length = Math.hypot(x1 - x0, y1 - y0);
  const [tip, size] = [length - (length < look.short ? 0.24 : 0.38), 0.14 + width * 1.5];
  pen.save();
  pen.translate(x0 + 0.5, y0 + 0.5);
  pen.rotate(Math.atan2(y1 - y0, x1 - x0));
  pen.translate(0, 0.13);
  pen.globalAlpha = stroke === "trail" ? 0.6 : 1;
  pen.strokeStyle = pen.fillStyle = colours[colour] ?? sideColour(i);
  pen.lineWidth = width;
  pen.setLineDash(dash && grid.cell >= look.lettered ? [dash, dash * 0.8] : []);
  pen.beginPath();
  pen.moveTo(0.3, 0);
  pen.lineTo(tip - size * 0.8, 0);
  pen.stroke();
  outline([[tip, 0], [tip - size, size / 2], [tip - size, -size / 2]]);
  pen.fill();
  pen.restore();
}

const isOnTop = ([stroke, , x0, y0, x1, y1]) => stroke !== "trail" && Math.hypot(x1 - x0, y1 - y0) < look.short;

function drawMarks(marks, centres) {
  const size = Math.min(Math.max(0.26, 10 / grid.cell), 15 / grid.cell);
  const stacked = {};
  for (const [i, tone, text] of marks) {
    const width = (pen.measureText(text).width / 20 + 0.7) * size;
    const x = Math.min(Math.max(centres[i][0], width / 2), columns - width / 2);
    const top = centres[i][1] < 1 && stacked[i]; // no room above, so the rest go below
    const y = centres[i][1] + (top ? 0.4 : -0.4) + (top ? 1 : -1) * (stacked[i] ?? 0) * size * 1.4;
    stacked[i] = (stacked[i] ?? 0) + 1;
    box(x - width / 2, y - size * 0.65, width, size * 1.3, colours[tone], size * 0.35);
    write(text, x, y, size, colours.paper);
  }
}

// `places` is where everyone stands, which is between cells while `walking`.
function drawBoard(beat, poses, places, walking) {
  canvas.getContext("2d").reset();
  canvas.getContext("2d").drawImage(terrain, 0, 0);
  takePen(canvas);
  Object.assign(pen, { font: "700 20px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const centres = places.map(({ x, y }) => [x + 0.5, y + 0.5]);
  const present = [...poses.keys()].filter((i) => !["dead", "escaped"].includes(poses[i].fate));
  poses.forEach((pose, i) => pose.fate === "dead" && drawGrave(i, centres[i]));
  for (const [, x, y] of beat.things) drawStar(x + 0.5, y + 0.5);
  if (!walking) beat.arrows.filter((arrow) => !isOnTop(arrow)).forEach(drawArrow);
  present.sort((i, j) => poses[j].band - poses[i].band); // whoever stands on an anchor is on top
  for (const i of present) drawToken(i, poses[i], centres[i], i === beat.actor);
  for (const i of present) {
    const [[x, y], share] = [centres[i], Math.min(Math.max(poses[i].health / cast[i].most, 0), 1)];
    if (grid.cell < look.lettered && share === 1) continue;
    box(x - 0.36, y + 0.37, 0.72, 0.1, colours.paper, 0.05);
    box(x - 0.36, y + 0.37, 0.72 * share, 0.1, colours[healthTone(share)], 0.05);
  }
  if (walking) return;
  beat.arrows.filter(isOnTop).forEach(drawArrow);
  if (grid.cell >= look.lettered) drawMarks(beat.marks, centres);
}

function cellUnder(event) {
  const along = (offset, start) => Math.floor((offset - start) / grid.cell);
  return [along(event.offsetX, grid.left), along(event.offsetY, grid.top)];
}
