"""A scene as an image: the map, the band graph and, beside them, the rosters and the narration."""

import io
import math
from collections import Counter
from collections.abc import Mapping

from PIL import Image

from affray.viewer.backdrop import BOARD_WIDTH, HEIGHT, MARGIN, ROOM, ZOOM, Grid, map_image
from affray.viewer.look import DOORS, LETTERED, LISTED, OFF_THE_MAP, SHORT, STATES, STROKES
from affray.viewer.pen import Pen, Point, paint
from affray.viewer.scene import Arrow, Scene

WIDTH = 992  # like the height, a multiple of 16, as video encoders want
_BANDS_TOP = 562
_PANEL, _PANEL_ROOM = BOARD_WIDTH + 14, WIDTH - BOARD_WIDTH - MARGIN - 28
_PIPS = 3  # conditions on a token


def picture(
    scene: Scene, panel: bool = True, sharp: bool = False, places: Mapping[int, Point] | None = None
) -> Image.Image:
    """`sharp` doubles the size. `places` puts some combatants between cells, for an animation."""
    image = Image.new(
        "RGB", ((WIDTH if panel else BOARD_WIDTH) * ZOOM, HEIGHT * ZOOM), paint("paper")
    )
    painter = _Painter(scene, Pen(image, ZOOM))
    corner = round(painter.grid.left * ZOOM), round(painter.grid.top * ZOOM)
    image.paste(map_image(scene.stage, scene.beat), corner)
    painter.legend()
    painter.heading()
    painter.board(places or {})
    if scene.stage.places:
        painter.routes()
    else:
        painter.bands()
    if panel:
        painter.pen.box(
            BOARD_WIDTH, MARGIN, _PANEL_ROOM + 28, HEIGHT - 2 * MARGIN, paint("panel"), 10
        )
        painter.narration(painter.roster(1, painter.roster(0, 38)))
    return image if sharp else image.reduce(ZOOM)


def png_of(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


class _Painter:
    def __init__(self, scene: Scene, pen: Pen) -> None:
        self.stage, self.beat, self.poses, self.order = scene
        self.pen, self.grid = pen, Grid.of(scene.stage.rows)

    def token(self, i: int, at: Point, radius: float, hollow: bool = False) -> None:
        member, pen = self.stage.cast[i], self.pen
        colour = paint(
            f"side{member.side}", 0.45 if self.poses[i].fate == "unseen" else 0.7 if hollow else 1
        )
        fill, edge = (paint("floor"), colour) if hollow else (colour, paint("paper"))
        pen.shape(member.side, at, radius, fill, edge)
        if radius >= LETTERED * 0.35:
            size = radius * (1.05 if len(member.token) < 3 else 0.75)
            pen.text(at, member.token, size, edge, "mm", bold=True)

    def heading(self) -> None:
        beat, pen = self.beat, self.pen
        number = "" if beat.phase == "start" and beat.title else f"Round {beat.round}"
        order = self.order if beat.phase != "ending" else []
        now = order.index(beat.actor) if beat.actor in order else -1
        first = max(min(now - 2, len(order) - 10), 0)
        shown = order[first : first + 10]
        start = MARGIN + pen.width_of(number, 22) + 14 * bool(number)
        title = pen.clipped(beat.title, 20, MARGIN + ROOM - start - 28 * len(shown) - 10)
        pen.text((MARGIN, 32), number, 22, paint("ink"), bold=True)
        pen.text((start, 33), title, 20, paint("note" if beat.phase == "ending" else "soft"))
        for k, i in enumerate(shown):
            at = MARGIN + ROOM - 28 * (len(shown) - k) + 14, 32
            self.token(i, at, 10.5, first + k < now or STATES[self.poses[i].fate] != "in")
            if i == beat.actor:
                pen.box(at[0] - 10, 48, 20, 3, paint("ink"), 1)

    def board(self, places: Mapping[int, Point]) -> None:
        pen, grid, cell = self.pen, self.grid, self.grid.cell
        centres = [grid.centre(*places.get(i, pose[:2])) for i, pose in enumerate(self.poses)]
        afoot = [STATES[pose.fate] == "in" and not pose.band for pose in self.poses]
        stood_on = {pose[:2] for pose, up in zip(self.poses, afoot, strict=True) if up}
        under = {i for i, pose in enumerate(self.poses) if not afoot[i] and pose[:2] in stood_on}
        for i in under:  # it peeps out from a corner
            centres[i] = centres[i][0] - cell * 0.27, centres[i][1] + cell * 0.18
        for i, pose in enumerate(self.poses):
            if pose.fate == "dead":
                (x, y), r = centres[i], cell * 0.17
                colour = paint(f"side{self.stage.cast[i].side}", 0.45)
                for slope in (r, -r):
                    pen.line([(x - r, y - slope), (x + r, y + slope)], colour, cell * 0.07)
        for thing in self.beat.things:
            pen.star(grid.centre(thing.x, thing.y), cell * 0.3)
        arrows = [] if places else self.beat.arrows
        self.arrows(arrows, short=False)
        present = [i for i, pose in enumerate(self.poses) if pose.fate not in OFF_THE_MAP]
        for i in sorted(present, key=afoot.__getitem__):
            pose, member, (x, y) = self.poses[i], self.stage.cast[i], centres[i]
            if i == self.beat.actor:
                pen.shape(member.side, (x, y), cell * 0.44, None, paint("ink"))
            self.token(i, (x, y), cell * (0.24 if i in under else 0.36), not afoot[i])
        for i in present if cell >= 6 else ():
            if i in under or self.poses[i].fate == "unseen":
                continue
            self.pips(i, centres[i])
            (x, y), share = centres[i], self.poses[i].health / self.stage.cast[i].max_health
            if cell >= LETTERED or share < 1:
                pen.bar(x - cell * 0.36, y + cell * 0.37, cell * 0.72, cell * 0.1, share)
        self.arrows(arrows, short=True)
        if cell >= LETTERED and not places:
            self.marks(centres)

    def pips(self, i: int, at: Point) -> None:
        cell = self.grid.cell
        for k, c in enumerate(self.poses[i].conditions[:_PIPS]):
            name, tone, _ = self.stage.conditions[c]
            spot = at[0] + cell * 0.35, at[1] + cell * (0.24 * k - 0.28)
            self.pen.shape(0, spot, cell * 0.13, paint(tone), paint("paper"))
            if cell >= 1.5 * LETTERED:
                self.pen.text(spot, name[:1].upper(), cell * 0.17, paint("paper"), "mm", bold=True)

    def legend(self) -> None:
        scenery, x = self.stage.scenery, float(MARGIN)
        states = {self.beat.doors.get(k, door.state) for k, door in enumerate(scenery.doors)}
        entries: list[tuple[str, str]] = [(g.tint, f"{g.symbol} {g.name}") for g in scenery.grounds]
        entries += [("water", "window")] * bool(scenery.windows) + [("door", "door")] * bool(states)
        entries += [(stud, state) for state, stud in DOORS.items() if stud and state in states]
        for colour, words in entries + [("heal", "exit")] * bool(scenery.exits):
            if x + (width := self.pen.width_of(words, 11) + 24) > BOARD_WIDTH:
                break
            self.pen.box(x, _BANDS_TOP - 13, 8, 8, paint(colour), 0)
            self.pen.text((x + 12, _BANDS_TOP - 9), words, 11, paint("soft"))
            x += width

    def runners(self) -> list[list[int]]:
        """By band."""
        runners: list[list[int]] = [[] for _ in self.stage.bands]
        for i, pose in enumerate(self.poses):
            if band := self.stage.band_of(pose):
                runners[band].append(i)
        return runners

    def routes(self) -> None:
        """A scenario's own graph, with a lane for each fork."""
        pen, stage = self.pen, self.stage
        columns, lanes = (max(along) + 1 for along in zip(*stage.places, strict=True))
        pitch, rise = ROOM / (columns - 0.36), min((HEIGHT - _BANDS_TOP - 4) / lanes, 34)
        width, tall = pitch * 0.64, rise * 0.86
        spots = [(MARGIN + x * pitch, _BANDS_TOP + (y + 0.5) * rise) for x, y in stage.places]
        for (start, end), check in zip(stage.edges, stage.checks, strict=True):
            (x0, y0), (x1, y1) = spots[start], spots[end]
            pen.line([(x0 + width, y0), (x1, y1)], paint("soft", 0.6), 1.2)
            at, check = (
                ((x0 + width + x1) / 2, (y0 + y1) / 2 - 7),
                pen.clipped(check, 10, pitch / 2),
            )
            pen.text(at, check, 10, paint("note"), "mm")
        for (x, y), name, there in zip(spots, stage.bands, self.runners(), strict=True):
            pen.box(x, y - tall / 2, width, tall, paint("tile" if there else "panel"), tall / 4)
            fit = len(there) * 20 <= width / 2
            used = len(there) * 20 if fit else 24
            pen.text((x + 6, y), pen.clipped(name, 11, max(width - used - 8, 1)), 11, paint("soft"))
            for k, i in enumerate(there if fit else ()):
                self.token(i, (x + width - 12 - 20 * k, y), min(8, tall / 2.4))
            if there and not fit:
                pen.text((x + width - 6, y), str(len(there)), 12, paint("ink"), "rm")

    def arrows(self, arrows: list[Arrow], short: bool) -> None:
        grid = self.grid
        for stroke, i, x0, y0, x1, y1 in arrows:
            if (math.hypot(x1 - x0, y1 - y0) < SHORT and stroke != "trail") == short:
                line = STROKES[stroke]
                colour = line.colour or f"side{self.stage.cast[i].side}"
                faded = paint(colour, 0.6 if stroke == "trail" else 1)
                self.pen.arrow(grid.centre(x0, y0), grid.centre(x1, y1), line, grid.cell, faded)

    def marks(self, centres: list[Point]) -> None:
        pen, size, stacked = self.pen, min(max(self.grid.cell * 0.28, 11), 16), Counter[int]()
        for i, tone, text in self.beat.marks:
            text, (x, y) = text[:32], centres[i]
            y -= self.grid.cell * 0.4 + stacked[i] * size * 1.3
            stacked[i] += 1
            width = pen.width_of(text, size) + size * 0.7
            x = min(max(x, width / 2), BOARD_WIDTH - width / 2)
            pen.box(x - width / 2, y - size * 0.6, width, size * 1.2, paint(tone), size * 0.35)
            pen.text((x, y), text, size, paint("paper"), "mm", bold=True)

    def bands(self) -> None:
        pen, names, gap = self.pen, self.stage.bands, 20
        width, bottom = max((ROOM + gap) / len(names) - gap, 1), _BANDS_TOP + 54
        lefts = [MARGIN + band * (width + gap) for band in range(len(names))]
        for start, end in self.stage.edges:
            if end == start + 1:
                y = _BANDS_TOP + 27
                pen.line([(lefts[end] - gap + 3, y), (lefts[end] - 8, y)], paint("soft"), 1.5)
                pen.head((lefts[end] - 2, y), (1, 0), 7, paint("soft"))
            else:
                low, colour = bottom + 4 + 4 * abs(start - end), paint("soft", 0.5)
                x0, x1 = lefts[start] + width * 0.35, lefts[end] + width * 0.65
                pen.line([(x0, bottom), (x0, low), (x1, low), (x1, bottom + 5)], colour, 1)
                pen.head((x1, bottom + 1), (0, -1), 6, colour)
        for left, name, there in zip(lefts, names, self.runners(), strict=True):
            x, y = left + width / 2, _BANDS_TOP + 36
            pen.box(left, _BANDS_TOP, width, 54, paint("tile" if there else "panel"), 8)
            pen.text((x, _BANDS_TOP + 12), pen.clipped(name, 12, width), 12, paint("soft"), "mm")
            if left == MARGIN:
                pen.text((x, y), "on the map", 12, paint("soft", 0.6), "mm")
            elif len(there) * 20 <= width:
                step = min(26, width / max(len(there), 1))
                for k, i in enumerate(there):
                    self.token(i, (x + (k - (len(there) - 1) / 2) * step, y), 10)
            else:
                counts = Counter(self.stage.cast[i].side for i in there)
                for k, (side, count) in enumerate(counts.items()):
                    at = x - 25 * len(counts) + 50 * k + 8
                    pen.shape(side, (at, y), 6, paint(f"side{side}"), paint("paper"))
                    pen.text((at + 11, y), str(count), 13, paint("ink"))

    def roster(self, side: int, y: float) -> float:
        """Returns where the next part can start."""
        pen, cast, right = self.pen, self.stage.cast, _PANEL + _PANEL_ROOM
        members = [i for i, member in enumerate(cast) if member.side == side]
        met = [i for i in members if self.poses[i].fate != "unknown"]
        counts = Counter(STATES[self.poses[i].fate] for i in met)
        tally = "   ".join(f"{counts[s]} {s}" for s in dict.fromkeys(STATES.values()) if counts[s])
        name = self.stage.sides[side]
        pen.shape(side, (_PANEL + 9, y), 6, paint(f"side{side}"), paint("panel"))
        pen.text((_PANEL + 26, y), pen.clipped(name, 16, 120), 16, paint(f"side{side}"), bold=True)
        pen.text((right, y), tally, 13, paint("soft"), "rm")
        if len(members) > LISTED:
            pen.bar(_PANEL, y + 16, _PANEL_ROOM, 8, counts["in"] / (len(met) or 1))
            return y + 48
        for i in met:
            y += 21
            pose, most = self.poses[i], cast[i].max_health
            up = STATES[pose.fate] == "in"
            self.token(i, (_PANEL + 9, y), 8, not up)
            label = pen.clipped(cast[i].name.removesuffix(f" ({name})"), 13, 130)
            pen.text((_PANEL + 26, y), label, 13, paint("ink" if up else "soft"))
            if up:
                pen.bar(right - 140, y - 3, 90, 6, pose.health / most)
            else:
                pen.text((right - 140, y), pose.fate, 12, paint("soft"))
            pen.text((right, y), f"{pose.health}/{most}", 12, paint("soft"), "rm")
            if pose.conditions and len(cast) <= LISTED:
                y += 14
                names = ", ".join(self.stage.conditions[c].name for c in pose.conditions)
                pen.text((_PANEL + 26, y), pen.clipped(names, 11, 270), 11, paint("note", 0.8))
        return y + 30

    def narration(self, y: float) -> None:
        pen, bottom = self.pen, HEIGHT - MARGIN - 12
        if y > bottom:
            return
        pen.line([(_PANEL, y - 10), (_PANEL + _PANEL_ROOM, y - 10)], paint("rule"), 1)
        told = [line for line in self.beat.lines if line.strip().endswith(".")]
        for sentence in told or [self.stage.title, self.stage.subtitle]:
            for line in pen.wrapped(sentence, 12, _PANEL_ROOM):
                y += 15
                pen.text((_PANEL, y - 8), "..." if y > bottom - 8 else line, 12, paint("ink", 0.85))
                if y > bottom - 8:
                    return
            y += 4
