// A small line chart of the last few minutes.
import {html, svg} from './dom.js';
import {series} from './history.js';
import {seconds} from './format.js';

const width = 300;
const height = 100;

function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].map(step => step * magnitude).find(bound => bound >= value) ?? value;
}

/** Each line is [label, sample => value or null]. */
export function chart(title, format, lines) {
  const plotted = lines.map(([label, valueOf]) => ({label, all: series(valueOf)}));
  for (const line of plotted) line.points = line.all.filter(([, value]) => value !== null);
  const top = roundUp(Math.max(...plotted.flatMap(line => line.points.map(([, value]) => value)), 0) || 1);
  const span = Math.max(10, plotted[0].all[0]?.[0] ?? 0);
  const x = age => (width * (1 - age / span)).toFixed(1);
  const y = value => (height * (1 - value / top)).toFixed(1);

  const draw = ({points}, index) => {
    const path = points.map(([age, value]) => `${x(age)},${y(value)}`).join(' ');
    const area = points.length > 0 ? `${x(points[0][0])},${height} ${path} ${x(points.at(-1)[0])},${height}` : '';
    return svg('g', {class: `series${index}`}, svg('polygon', {points: area}), svg('polyline', {points: path}));
  };
  const legend = ({label, all}, index) => {
    const value = all.at(-1)?.[1];
    return html('span', {class: `key series${index}`}, `${label} `, html('b', {}, value == null ? '–' : format(value)));
  };
  return html('section', {class: 'card chart'},
    html('h2', {}, title),
    html('div', {class: 'legend'}, plotted.map(legend)),
    html('small', {}, format(top)),
    svg('svg', {'viewBox': `0 0 ${width} ${height}`, 'preserveAspectRatio': 'none', 'aria-hidden': 'true'},
      [0, height / 2, height].map(level => svg('line', {x1: 0, x2: width, y1: level, y2: level})), plotted.map(draw)),
    html('div', {class: 'axis'}, html('small', {}, `${seconds(span)} ago`), html('small', {}, 'now')));
}
