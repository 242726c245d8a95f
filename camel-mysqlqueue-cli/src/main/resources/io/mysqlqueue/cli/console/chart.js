import {h, svg} from './dom.js';
import {number} from './format.js';

const SERIES = [['ready', 'Ready'], ['waiting', 'Delayed, retrying or blocked'], ['failed', 'Failed']];
const HEIGHT = 170;
const MARGIN = {left: 62, right: 12, top: 8, bottom: 24};
const SHORTEST_SPAN = 60_000;

/** Draws a backlog over time, with a line for each kind of waiting. */
export function backlogChart(history, width) {
  const end = history.at(-1)?.time ?? Date.now();
  const start = Math.min(history[0]?.time ?? end, end - SHORTEST_SPAN);
  const step = roundStep(Math.max(...history.flatMap(point => SERIES.map(([name]) => point[name])), 4) / 4);
  const x = time => MARGIN.left + (time - start) / (end - start) * (width - MARGIN.left - MARGIN.right);
  const y = count => HEIGHT - MARGIN.bottom - count / (4 * step) * (HEIGHT - MARGIN.top - MARGIN.bottom);

  const grid = [0, 1, 2, 3, 4].map(i => [
    svg('line', {class: 'grid', x1: x(start), x2: x(end), y1: y(i * step), y2: y(i * step)}),
    svg('text', {x: MARGIN.left - 10, y: y(i * step) + 4, 'text-anchor': 'end'}, number(i * step))]);
  const times = ['start', 'middle', 'end'].map((anchor, i) => {
    const time = start + (end - start) * i / 2;
    return svg('text', {x: x(time), y: HEIGHT - 4, 'text-anchor': anchor},
      new Date(time).toLocaleTimeString([], {hourCycle: 'h23'}));
  });
  const lines = history.length === 0 ? [] : SERIES.toReversed().map(([name]) => {
    const path = 'M' + history.map(point => `${x(point.time)},${y(point[name])}`).join('L');
    return svg('g', {class: name},
      name === 'ready' && svg('path', {class: 'area', d: `${path}V${y(0)}H${x(history[0].time)}Z`}),
      svg('path', {class: 'line', d: path}),
      svg('circle', {cx: x(end), cy: y(history.at(-1)[name]), r: 3}));
  });
  return [
    h('div', {class: 'bar'}, h('h2', {}, 'Backlog'), h('div', {class: 'legend'},
      history.some(point => point.capped) && h('em', {}, 'Capped: the true backlog is higher'),
      SERIES.map(([name, label]) => h('span', {class: name}, label)))),
    svg('svg', {class: 'chart', width, height: HEIGHT, role: 'img', 'aria-label': 'Backlog over time'}, grid, times, lines)];
}

export function sparkline(counts) {
  const top = Math.max(...counts, 10);
  const points = counts.map((count, i) => `${1 + 80 * i / Math.max(1, counts.length - 1)},${19 - count / top * 17}`);
  return svg('svg', {class: 'sparkline ready', width: 82, height: 21, 'aria-hidden': 'true'},
    svg('polyline', {class: 'line', points: points.join(' ')}));
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 3, 4, 5, 8, 10].map(factor => factor * power).find(step => step >= least);
}
