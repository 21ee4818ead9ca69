// The Plots view: the figures of `oldhand stats`.

import { ifChanged, latestOnly } from "./api.js";
import { chart } from "./chart.js";
import { fill, h } from "./dom.js";
import { count, empty, heading, number, prose, section, table, tile } from "./parts.js";

const SPANS = [[0, "All time"], [90, "Last 90 days"], [30, "Last 30 days"], [7, "Last 7 days"]];
const CHARTS = [
  {
    title: "Repeated failures",
    about: "Traps that an earlier session had already got past.",
    series: [["sessions", "Sessions", "faint"], ["repeated_failures", "Repeated failures", "second"]],
  },
  {
    title: "Memories helped and hurt",
    about: "Helped: the agent then did what it said, and that worked. No proof of cause.",
    series: [["helped", "Helped", "first"], ["hurt", "Hurt", "second"]],
  },
  {
    title: "Tokens injected",
    about: "Added to the agent's context, at four characters a token.",
    series: [["tokens_injected", "Injected", "first"]],
  },
  {
    title: "Tokens spent",
    about: "By the model judge, on all your projects.",
    series: [["tokens_spent", "Spent", "first"]],
  },
];

export function plots() {
  const ask = latestOnly();
  const body = h("div");
  const draw = ifChanged((report, width) => fill(body, figures(report, width)));
  const show = () => ask("stats", { days: span.value }, (report) => draw(report, body.clientWidth));
  const options = SPANS.map(([value, label]) => h("option", { value }, label));
  const span = h("select", { "aria-label": "Time span", onchange: show }, options);
  const header = h("header.line", heading("Plots"), h("div.actions", span));
  return { element: h("article.page", header, body), show, poll: show };
}

function figures({ totals, periods, unit, holdout }, width) {
  if (!totals.sessions) return empty("No sessions in this time", "Plots appear as your agent works.");
  const shown = CHARTS.flatMap(({ series }) => series);
  const label = (field) => field.replace("_", " ");
  return [
    h("div.tiles", shown.map(([field]) => tile(totals[field], label(field)))),
    h("div.charts", CHARTS.map((each) => chart(each, periods, unit, width))),
    section("Holdout", holdout ? comparison(holdout) : h("p.quiet", prose(NO_HOLDOUT))),
  ];
}

const NO_HOLDOUT =
  "To measure whether memory pays here, set `holdout` to a share, say 0.2. " +
  "Memory is then withheld from that share of sessions, and the two kinds are compared.";

function comparison({ sessions, awaiting_reflection, repeated_failures, steps }) {
  const plain = (value) => value?.toFixed(2) ?? "–";
  const signed = (value) => (value > 0 ? "+" : "") + plain(value);
  const cells = ({ memory, withheld, difference, interval }) => [
    plain(memory), plain(withheld), signed(difference), interval?.map(signed).join(" to ") ?? "–",
  ];
  const readings = new Set([repeated_failures.reading, steps.reading]);
  const waiting = `Not counted until reflected on: ${count(awaiting_reflection, "session")}.`;
  return h(
    "div.card",
    h("p", [...readings].join(" ")),
    table(
      ["Measure", "Memory", "Withheld", "Difference", "95% interval"],
      [
        ["Sessions", number(sessions.memory), number(sessions.withheld), "", ""],
        ["Repeated failures per session", ...cells(repeated_failures)],
        ["Steps per session", ...cells(steps)],
      ],
    ),
    awaiting_reflection && h("p.quiet.small", waiting),
  );
}
