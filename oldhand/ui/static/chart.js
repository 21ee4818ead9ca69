// A bar chart over time, with the same numbers as a table.

import { h, svg } from "./dom.js";
import { number, table } from "./parts.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [170, 40, 8, 148];
const [CARD_PADDING, GAP, NARROWEST_CARD] = [34, 12, 384];
const WIDEST_BAR = 22;
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** Each of `series` is `[field, label, look]`. It is drawn at its real size, or labels would shrink. */
export function chart({ title, about, series }, periods, unit, pageWidth) {
  const columns = pageWidth < 2 * NARROWEST_CARD + GAP ? 1 : 2;
  const right = Math.max((pageWidth + GAP) / columns - GAP - CARD_PADDING, 200);
  const highest = Math.max(...periods.flatMap((period) => series.map(([field]) => period[field])));
  const legend = series.map(([, label, look]) => h(`span.key.${look}`, label));
  const rows = periods.map((period) => [period.start, ...series.map(([f]) => number(period[f]))]);
  return h(
    "figure.card",
    h("figcaption", h("h2", title), h("p.quiet.small", about)),
    highest ? bars(`${title} by ${unit}`, series, periods, highest, right) : h("p.empty", "None in this time"),
    h("p.line.small", series.length > 1 && legend),
    h(
      "details.small",
      h("summary", `Table by ${unit}`),
      table(["From", ...series.map(([, label]) => label)], rows),
    ),
  );
}

function bars(label, series, periods, highest, right) {
  const step = roundStep(highest / 3);
  const lines = Math.ceil(highest / step);
  const y = (value) => BOTTOM - (value / (step * lines)) * (BOTTOM - TOP);
  const slot = (right - LEFT) / periods.length;
  const width = Math.min((slot * 0.8) / series.length, WIDEST_BAR);
  const middle = (at) => LEFT + slot * (at + 0.5);

  const grid = Array.from({ length: lines + 1 }, (_, line) => line * step).map((value) => [
    svg("line", { x1: LEFT, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, compact.format(value)),
  ]);
  const columns = periods.map((period, at) =>
    series.map(([field, name, look], place) => {
      const [x, top] = [middle(at) + (place - series.length / 2) * width, y(period[field])];
      const shape = { class: look, x, y: top, width: width * 0.9, height: BOTTOM - top, rx: 1.5 };
      return svg("rect", shape, svg("title", {}, `${period.start}, ${name}: ${number(period[field])}`));
    }),
  );
  const date = (at, x, anchor) =>
    svg("text", { x, y: HEIGHT - 4, "text-anchor": anchor }, periods.at(at).start);
  const dates =
    periods.length > 1 ? [date(0, LEFT, "start"), date(-1, right, "end")] : date(0, middle(0), "middle");
  const frame = { viewBox: `0 0 ${right} ${HEIGHT}`, role: "img", "aria-label": label };
  return svg("svg", frame, grid, columns, dates);
}

/** The least of 1, 2, 5, 10, 20… that is no less. */
function roundStep(least) {
  const power = 10 ** Math.max(Math.floor(Math.log10(least)), 0);
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}
