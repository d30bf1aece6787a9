/** uPlot, in the theme's colours and at the size of its box. */
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { compact, DAY, HOUR, localTime, MINUTE, SECOND } from "../format";
import { useSize, useWindowEvent } from "../hooks";
import { colour, THEME_CHANGED } from "../theme";

/** For ticks at least so many milliseconds apart, the part of a time that tells them apart. */
const TICKS: [least: number, begin: number, end: number][] = [
  [DAY, 0, 10],
  [HOUR, 5, 16],
  [MINUTE, 11, 16],
  [SECOND, 11, 19],
  [0, 14, 23],
];

function timeTicks(_: uPlot, times: number[], _axis: number, _space: number, gap: number): string[] {
  const [, begin, end] = TICKS.find(([least]) => gap >= least) ?? [];
  return times.map((time) => localTime(time).slice(begin, end));
}

export interface Series {
  xName: string;
  yName: string;
  /** In order. Times are epoch milliseconds. */
  xs: number[];
  ys: (number | null)[];
  isTime?: boolean;
  /** What stands for each of 0, 1, 2 and so on. */
  labels?: string[];
}

interface Props {
  series: Series;
  kind: "line" | "bar";
  /** The width of a histogram's bars, each of which begins at its x. */
  step?: number;
  onPick?: (from: number, to: number) => void;
}

function optionsOf({ series, kind, step, onPick }: Props): Omit<uPlot.Options, "width" | "height"> {
  const { xs, labels, isTime = false } = series;
  const axis = { stroke: colour("faint"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
  const label = (x: number): string => labels?.[x] ?? "";
  const gap = step ?? (xs.length > 1 ? ((xs.at(-1) ?? 0) - (xs[0] ?? 0)) / (xs.length - 1) : 1);
  const margin = kind === "bar" || xs.length === 1 ? gap / 2 : 0;
  const shift = step ? margin : 0;
  const pick = (plot: uPlot): void => {
    const { left, width } = plot.select;
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width > 2) onPick?.(Math.floor(plot.posToVal(left, "x")), Math.ceil(plot.posToVal(left + width, "x")));
  };
  const nameOf = (x: number): string => {
    if (labels) return label(x);
    return isTime ? localTime(x).replace(".000", "") : String(x);
  };
  return {
    ms: 1,
    padding: [10, 36, 0, 0],
    cursor: { y: false, drag: { x: !labels, setScale: !onPick }, points: { show: kind === "line" } },
    scales: {
      x: { time: isTime, range: (_, least, most) => [least - margin + shift, most + margin + shift] },
      y: { range: (_, least, most) => uPlot.rangeNum(Math.min(least, 0), Math.max(most, 0) || 1, 0.1, true) },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 26,
        space: 96,
        ...(isTime && { values: timeTicks }),
        ...(labels && {
          incrs: [1, 2, 5, 10, 20, 50, 100, 1e3, 1e4],
          values: (_, at) => at.map((x) => label(x).slice(0, 14)),
        }),
      },
      { ...axis, size: 56, space: 24, values: (_, at) => at.map(compact) },
    ],
    series: [
      { label: series.xName, value: (_, x) => (x == null ? "–" : nameOf(x)) },
      {
        label: series.yName,
        value: (_, y) => y?.toLocaleString("en", { maximumFractionDigits: 10 }) ?? "–",
        stroke: colour("accent"),
        fill: colour(kind === "bar" ? "accent" : "accent-tint"),
        width: kind === "bar" ? 0 : 2,
        ...(kind === "bar" && {
          points: { show: false },
          paths: uPlot.paths.bars?.({
            size: [step ? 0.9 : 0.7, step ? Infinity : 120],
            align: step ? 1 : 0,
            gap: step ? 1 : 0,
          }),
        }),
      },
    ],
    hooks: { setSelect: onPick ? [pick] : [] },
  };
}

export function Plot(props: Props): VNode {
  const { series, kind } = props;
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const [theme, setTheme] = useState(0);
  useWindowEvent(THEME_CHANGED, () => setTheme(theme + 1));
  useEffect(() => {
    if (!box.current || width === 0) return;
    const options = { ...optionsOf(props), width, height };
    const plot = new uPlot(options, [series.xs, series.ys], box.current);
    return () => plot.destroy();
  }, [series, kind, width, height, theme]);
  return <div ref={box} class="plot" role="img" aria-label={`A ${kind} chart of ${series.yName} by ${series.xName}`} />;
}
