// Everything round the map. Text goes in as text nodes, never as markup.
const ORDER_SHOWN = 12, LINES_SHOWN = 30, BEATS_SHOWN = 16, RUNNERS_SHOWN = 5;
const byId = (id) => document.getElementById(id);

function dressed(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat()) node.append(child);
  return node;
}
const element = (tag, attributes, ...children) => dressed(document.createElement(tag), attributes, children);
const drawing = (tag, attributes, ...children) =>
  dressed(document.createElementNS(byId("edges").namespaceURI, tag), attributes, children);

const badge = (side) => element("span", { class: `token side${side}` });

function token(i, hollow) {
  const { name, side, token: letters } = cast[i];
  return element("span", { class: `token side${side}${hollow ? " hollow" : ""}`, title: name }, letters);
}

function bar(share) {
  const width = 100 * Math.min(Math.max(share, 0), 1);
  const style = `width:${width}%;background:var(--${healthTone(share)})`;
  return element("span", { class: "bar" }, element("i", { style }));
}

function condition(pose) {
  const state = stateOf(pose) !== "in" ? pose.fate : pose.band ? `running, ${stage.bands[pose.band]}` : "";
  return [state, pose.notes].filter(Boolean).join(", ");
}

function showHeading(beat, poses, order) {
  byId("round").textContent = beat.phase === "start" ? "" : `Round ${beat.round}`;
  Object.assign(byId("title"), { textContent: beat.title, className: beat.phase });
  const now = order.indexOf(beat.actor);
  const first = Math.max(Math.min(now - 2, order.length - ORDER_SHOWN), 0);
  byId("order").replaceChildren(...order.slice(first, first + ORDER_SHOWN).map((i, k) => {
    const done = first + k < now || beat.phase === "upkeep" || stateOf(poses[i]) !== "in";
    return element("li", { "aria-current": i === beat.actor && "step" }, token(i, done));
  }));
}

function showLegend(beat) {
  const used = new Set(beat.arrows.map(([stroke]) => stroke));
  byId("legend").replaceChildren(...Object.entries(look.strokes).flatMap(([name, line]) => {
    const sample = drawing("line", {
      x2: "100%", y1: "50%", y2: "50%",
      stroke: colours[line.colour ?? "ink"],
      "stroke-width": line.width * 40,
      "stroke-dasharray": line.dash * 40,
    });
    return used.has(name) ? [drawing("svg", {}, sample), line.label] : [];
  }));
}

// A gain is an arrow between two boxes. Every other edge runs beneath them.
function showEdges() {
  const across = (band, offset) => `${(100 * (band + offset)) / stage.bands.length}%`;
  for (const [start, end] of stage.edges.filter(([start, end]) => end !== start + 1)) {
    const [from, to, low] = [across(start, 0.38), across(end, 0.62), 5 + 5 * Math.abs(start - end)];
    byId("edges").append(
      drawing("line", { x1: from, x2: from, y2: low }),
      drawing("line", { x1: from, x2: to, y1: low, y2: low }),
      drawing("line", { x1: to, x2: to, y1: 2, y2: low }),
      drawing("svg", { x: to, overflow: "visible" }, drawing("path", { d: "M0 1l3 5h-6z" })),
    );
  }
}

function showBands(poses) {
  const runners = stage.bands.map(() => []);
  poses.forEach((pose, i) => {
    if (pose.fate === "escaped") runners.at(-1).push(i);
    else if (pose.band && pose.fate !== "dead") runners[pose.band].push(i);
  });
  byId("bands").replaceChildren(...runners.map((there, band) => {
    const counted = () => [0, 1].flatMap((side) => {
      const count = there.filter((i) => cast[i].side === side).length;
      return count ? [badge(side), count] : [];
    });
    const content = there.length > RUNNERS_SHOWN ? counted() : there.map((i) => token(i, false));
    const gained = stage.edges.some(([start, end]) => end === band && start === band - 1);
    return element("li", { class: `${gained ? "gained" : ""} ${there.length ? "manned" : ""}` },
      element("small", {}, stage.bands[band]), element("div", {}, band ? content : "on the map"));
  }));
}

function rosterRow(i, pose) {
  const { name, side, most } = cast[i];
  const whose = ` (${stage.sides[side]})`;
  const short = name.endsWith(whose) ? name.slice(0, -whose.length) : name;
  return element("li", { class: stateOf(pose) }, token(i, stateOf(pose) !== "in"),
    element("span", { class: "name", title: condition(pose) }, short, element("small", {}, condition(pose))),
    bar(pose.health / most), element("small", { class: "health" }, `${pose.health}/${most}`));
}

function showRosters(poses) {
  byId("rosters").replaceChildren(...stage.sides.map((name, side) => {
    const members = [...cast.keys()].filter((i) => cast[i].side === side);
    const counts = { in: 0, down: 0, out: 0 };
    for (const i of members) counts[stateOf(poses[i])] += 1;
    const tally = Object.entries(counts).map(([state, count]) => `${count} ${state}`).join(" \u00b7 ");
    return element("div", { class: `side${side}` },
      element("h3", {}, badge(side), element("span", { class: "name" }, name), element("small", {}, tally)),
      members.length > look.listed
        ? bar(counts.in / members.length)
        : element("ol", {}, members.map((i) => rosterRow(i, poses[i]))));
  }));
}

function sentence(line) {
  if (!line.endsWith(".")) return element("h4", {}, line);
  const parts = line.split(/(\(2d6 [^()]*\)|rolls \d+ against -?\d+%)/);
  return element("p", {}, parts.map((part, k) => (k % 2 ? element("span", { class: "dice" }, part) : part)));
}

function passage(beat, current, most) {
  const lines = beat.lines.map((line) => line.trim()).filter(Boolean);
  const block = element("div", { "aria-current": current && "step" }, lines.slice(0, most).map(sentence));
  if (lines.length > most) {
    const more = element("button", {}, `Show all ${lines.length} lines`);
    more.onclick = () => block.replaceWith(passage(beat, current, Infinity));
    block.append(more);
  }
  return block;
}

function showNarration(at) {
  const panel = byId("narration");
  const current = passage(beats[at], true, LINES_SHOWN);
  if (at === 0) {
    current.append(element("p", {}, "Press play, or step with the arrow keys. Up and down skip a round."));
  }
  panel.replaceChildren(current);
  let room = LINES_SHOWN;
  for (let k = at - 1; k > 0 && k > at - BEATS_SHOWN && (room -= beats[k].lines.length) > 0; k--) {
    panel.prepend(passage(beats[k], false, LINES_SHOWN));
  }
  panel.scrollTop = current.offsetTop - 8;
}

function showPointed(beat, poses, [x, y]) {
  const there = [...poses.keys()].filter((i) => poses[i].x === x && poses[i].y === y && poses[i].fate !== "escaped");
  const told = [
    ...there.map((i) => `${cast[i].name} ${poses[i].health}/${cast[i].most} ${condition(poses[i])}`.trim()),
    ...beat.things.filter((thing) => thing[1] === x && thing[2] === y).map(([name]) => name),
  ];
  byId("pointed").textContent = stage.rows[y]?.[x] ? `[${x}, ${y}] ${told.join("; ")}` : "";
}
