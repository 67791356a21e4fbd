// Each side's members, beside the map.
import { cast, describe, healthShare, healthTone, look, stage, stateOf } from "./data.js";
import { byId, element } from "./dom.js";

/** @param {number} side */
export const badge = (side) => element("span", { class: `token side${side}` });

/** @param {number} i @param {boolean} hollow */
export function token(i, hollow) {
  const { name, side, letters } = cast[i];
  return element("span", { class: `token side${side}${hollow ? " hollow" : ""}`, title: name }, letters);
}

/** @param {number} share */
function bar(share) {
  const style = `width:${100 * share}%;background:var(--${healthTone(share)})`;
  return element("span", { class: "bar" }, element("i", { style }));
}

/** @param {number} i @param {Pose} pose */
function rosterRow(i, pose) {
  const { name, side, most } = cast[i];
  const whose = ` (${stage.sides[side]})`;
  const short = name.endsWith(whose) ? name.slice(0, -whose.length) : name;
  const effects = pose.conditions.map((c) => `${stage.conditions[c][0]}: ${stage.conditions[c][2]}`).join("\n");
  return element("li", { class: stateOf(pose) === "in" && "in" }, token(i, stateOf(pose) !== "in"),
    element("span", { class: "who" }, element("span", { class: "name", title: name }, short),
      element("small", { class: "state", title: effects }, describe(pose))),
    bar(healthShare(i, pose)), element("small", { class: "health" }, `${pose.health}/${most}`));
}

/** @param {Pose[]} poses */
export function showRosters(poses) {
  byId("rosters").replaceChildren(...stage.sides.map((name, side) => {
    const members = [...cast.keys()].filter((i) => cast[i].side === side);
    const met = members.filter((i) => poses[i].fate !== "unknown"); // even their number would warn of the rest
    /** @type {Record<string, number>} */
    const counts = { in: 0, down: 0, out: 0 };
    for (const i of met) counts[stateOf(poses[i])] = (counts[stateOf(poses[i])] ?? 0) + 1;
    const tally = Object.entries(counts).map(([state, count]) => `${count} ${state}`).join(" \u00b7 ");
    return element("div", { class: `side${side}` },
      element("h3", {}, badge(side), element("span", { class: "name" }, name), element("small", {}, met.length ? tally : "none seen")),
      members.length > look.listed
        ? bar(counts.in / (met.length || 1))
        : element("ol", {}, met.map((i) => rosterRow(i, poses[i]))));
  }));
}
